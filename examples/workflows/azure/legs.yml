# A build that is longer than Azure's cap, with no daemon. Each leg starts the script from its top, and fetches what the
# legs before it compiled. A leg with nothing left to do ends at once; copy the last one for more.
# Copy weft's client/workflows/azure-no-server.yml beside this file.
pool: {vmImage: ubuntu-latest}
variables:
  WEFT_RELEASE: https://github.com/OWNER/weft/releases/latest/download

jobs:
  - job: leg1
    timeoutInMinutes: 360
    steps:
      - checkout: self
      - bash: sudo apt-get update && sudo apt-get install -y ccache
      - template: azure-no-server.yml
        parameters: {exec: ./build.sh, task: build, until: 5h30m, leg: "1"}

  - job: leg2
    dependsOn: leg1
    condition: not(canceled())
    timeoutInMinutes: 360
    steps:
      - checkout: self
      - bash: sudo apt-get update && sudo apt-get install -y ccache
      - template: azure-no-server.yml
        parameters: {exec: ./build.sh, task: build, until: 5h30m, leg: "2"}

  - job: leg3
    dependsOn: leg2
    condition: not(canceled())
    timeoutInMinutes: 360
    steps:
      - checkout: self
      - bash: sudo apt-get update && sudo apt-get install -y ccache
      - template: azure-no-server.yml
        parameters: {exec: ./build.sh, task: build, until: 5h30m, leg: "3"}

  # A leg that leaves the build unfinished passes, so this job has the last word.
  - job: gate
    dependsOn: [leg1, leg2, leg3]
    condition: always()
    variables:
      needs: $[ convertToJson(dependencies) ]
    steps:
      - template: azure-no-server.yml
        parameters: {command: gate}
