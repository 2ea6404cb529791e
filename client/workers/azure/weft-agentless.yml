# One run of this pipeline is one job of an agentless weft pool. It needs bash, and no route to the daemon.
# Whoever can queue it can run code with the secrets that it names.
name: weft-${{ parameters.session }}
trigger: none
pr: none

parameters:
  - {name: session, type: string}
  - {name: minutes, type: number, default: 60}
  - {name: vmImage, type: string, default: ubuntu-latest}
  - {name: agentPool, type: string, default: none}
  - {name: commit, type: string, default: none}
  - {name: job, type: string}

jobs:
  - job: session
    timeoutInMinutes: ${{ parameters.minutes }}
    pool:
      ${{ if eq(parameters.agentPool, 'none') }}:
        vmImage: ${{ parameters.vmImage }}
      ${{ else }}:
        name: ${{ parameters.agentPool }}
    steps:
      - ${{ if eq(parameters.commit, 'none') }}:
          - checkout: none
      - ${{ else }}:
          - checkout: self
            fetchDepth: 1
            persistCredentials: true
          - bash: |
              set -eo pipefail
              git fetch -q --depth 1 -- origin "$COMMIT"
              git checkout -q --detach FETCH_HEAD
              # Jobs must not find the checkout's credential.
              read -r _ header <<< "$(git config --local --get-regexp 'extraheader$')"
              for key in $(git config --local --name-only --get-regexp 'extraheader$'); do
                git config --local --unset-all "$key"
              done
              # A job whose spec has `checkout` knows how to fetch the rest.
              server=$(git remote get-url origin | cut -d/ -f1-3 | sed 's|//.*@|//|')
              export GIT_CONFIG_PARAMETERS="'http.$server/.extraheader=$header' 'url.$server/.insteadOf=git@${server#*//}:'"
              job=$AGENT_TEMPDIRECTORY/weft-job.sh
              printf %s "$JOB" | base64 -d > "$job"
              [ "$(head -c 15 "$job")" != 'weft_checkout()' ] || bash "$job" --checkout
              echo "##vso[task.setvariable variable=CHECKOUT]$BUILD_SOURCESDIRECTORY"
            displayName: Check out the commit
            env:
              COMMIT: ${{ parameters.commit }}
              GIT_LFS_SKIP_SMUDGE: "1" # as in the provider's own checkout
              JOB: ${{ parameters.job }}

      # weftd takes the job's time and log from the step of this name.
      - bash: |
          set -eo pipefail
          printf %s "$JOB" | base64 -d > "$AGENT_TEMPDIRECTORY/weft-job.sh"
          unset JOB
          exec bash "$AGENT_TEMPDIRECTORY/weft-job.sh" "$AGENT_TEMPDIRECTORY" "${CHECKOUT:-}"
        displayName: Run the job
        env:
          JOB: ${{ parameters.job }}
          # Add each name of the pool's `secrets` here, as NAME: $(NAME).
