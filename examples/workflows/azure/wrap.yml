# A pipeline that keeps its matrix and tasks. One step is wrapped, and one job is new. It needs no daemon or secret.
# Copy weft's client/workflows/azure-no-server.yml beside this file.
pool: {vmImage: ubuntu-latest}
variables:
  WEFT_RELEASE: https://github.com/OWNER/weft/releases/latest/download

jobs:
  - job: build
    strategy:
      matrix:
        py312: {python: "3.12", simd: vec}
        py313: {python: "3.13", simd: novec}
    steps:
      - checkout: self
      - bash: sudo apt-get update && sudo apt-get install -y ccache
      - template: azure-no-server.yml
        parameters:
          exec: ./build.sh $(python) $(simd)

  - job: gate
    dependsOn: build
    condition: always()
    variables:
      needs: $[ convertToJson(dependencies) ]
    steps:
      - template: azure-no-server.yml
        parameters: {command: gate}
