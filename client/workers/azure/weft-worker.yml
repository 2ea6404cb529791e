# One run of this pipeline is one weft session. weftd queues it.
# It needs two pipeline variables: WEFT_URL, and the secret WEFT_POOL_SECRET.
name: weft-${{ parameters.session }}
trigger: none
pr: none

parameters:
  - {name: session, type: string}
  - {name: minutes, type: number, default: 60}
  - {name: vmImage, type: string, default: ubuntu-latest}
  - {name: agentPool, type: string, default: none}
  - {name: commit, type: string, default: none}

jobs:
  - job: session
    timeoutInMinutes: ${{ parameters.minutes }}
    pool:
      ${{ if eq(parameters.agentPool, 'none') }}:
        vmImage: ${{ parameters.vmImage }}
      ${{ else }}:
        name: ${{ parameters.agentPool }}
    steps:
      - bash: |
          set -eo pipefail
          echo "##vso[task.setvariable variable=STARTED_AT]$(date +%s)"
          : "${WEFT_URL:?set the pipeline variable WEFT_URL to the address of weftd}"
          case "$AGENT_OS-$AGENT_OSARCHITECTURE" in
            Linux-X64) platform=linux-64 program=weft ;;
            Linux-ARM64) platform=linux-aarch64 program=weft ;;
            Darwin-X64) platform=osx-64 program=weft ;;
            Darwin-ARM64) platform=osx-arm64 program=weft ;;
            Windows_NT-X64) platform=win-64 program=weft.exe ;;
            *) echo "weft has no build for $AGENT_OS $AGENT_OSARCHITECTURE; use an agentless pool" >&2; exit 1 ;;
          esac
          cd "$AGENT_TEMPDIRECTORY"
          get() { curl -fsS --retry 20 --retry-delay 3 --retry-connrefused -o "$2" "${WEFT_URL%/}/agent/download/$1"; }
          get_whole() {
            get "$platform" "$program" && get "$platform.sha256" weft.sha256 &&
              [ "$( (sha256sum || shasum -a 256) < "$program" 2> /dev/null | cut -c1-64)" = "$(cut -c1-64 weft.sha256)" ]
          }
          # A proxy may answer in the daemon's place for a while.
          until get_whole; do
            [ "$SECONDS" -lt 12 ] || { echo "cannot get a weft for $platform that matches its digest" >&2; exit 1; }
            sleep 1
          done
          chmod +x "$program"
        displayName: Get weft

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
              # Jobs must not find the checkout's credential. The agent gets it as a secret, for a spec's `checkout`.
              read -r _ _ kind token <<< "$(git config --local --get-regexp 'extraheader$')"
              [ "$kind" != basic ] || token=$(printf %s "$token" | base64 -d)
              echo "##vso[task.setvariable variable=CHECKOUT_TOKEN;issecret=true]$token"
              server=$(git remote get-url origin | cut -d/ -f1-3 | sed 's|//.*@|//|')
              echo "##vso[task.setvariable variable=WEFT_CHECKOUT_SERVER]$server"
              for key in $(git config --local --name-only --get-regexp 'extraheader$'); do
                git config --local --unset-all "$key"
              done
              echo "##vso[task.setvariable variable=CHECKOUT]$BUILD_SOURCESDIRECTORY"
            displayName: Check out the commit
            env:
              COMMIT: ${{ parameters.commit }}
              GIT_LFS_SKIP_SMUDGE: "1" # as in the provider's own checkout

      - bash: |
          export -n SESSION STARTED_AT CHECKOUT # these are not for the jobs
          exec "$AGENT_TEMPDIRECTORY/weft" agent --url "$WEFT_URL" --session "$SESSION" --started-at "$STARTED_AT" \
            ${CHECKOUT:+--source "$CHECKOUT"}
        displayName: Run jobs
        env:
          SESSION: ${{ parameters.session }}
          WEFT_CHECKOUT_TOKEN: $(CHECKOUT_TOKEN) # or a secret of your own, for submodules that this one cannot read
          WEFT_POOL_SECRET: $(WEFT_POOL_SECRET)
          # Add each name of the pool's `secrets` here, in the same form.
