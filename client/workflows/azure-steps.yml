# A step template that calls weft from an Azure pipeline; docs/workflows.md has the commands.
# It needs two pipeline variables: WEFT_URL, and the secret WEFT_TOKEN, of scope submit.
parameters:
  - {name: command, type: string, default: run, values: [run, plan, agent, gate, cancel]}
  - {name: spec, type: string, default: weft.yml}
  - {name: params, type: string, default: ""} # one NAME=VALUE a line
  - {name: pool, type: string, default: ""}
  - {name: wait, type: string, default: "false"} # gate: "true" waits for jobs on the daemon's own pools

steps:
  - bash: |
      set -eo pipefail
      echo "##vso[task.setvariable variable=WEFT_STARTED_AT]$(date +%s)"
      : "${WEFT_URL:?set the pipeline variable WEFT_URL to the address of weftd}"
      case "$AGENT_OS-$AGENT_OSARCHITECTURE" in
        Linux-X64) platform=linux-64 program=weft ;;
        Linux-ARM64) platform=linux-aarch64 program=weft ;;
        Darwin-X64) platform=osx-64 program=weft ;;
        Darwin-ARM64) platform=osx-arm64 program=weft ;;
        Windows_NT-X64) platform=win-64 program=weft.exe ;;
        *) echo "weft has no build for $AGENT_OS $AGENT_OSARCHITECTURE; call the REST API with curl" >&2; exit 2 ;;
      esac
      cd "$AGENT_TEMPDIRECTORY"
      get() { curl -fsS --retry 10 --retry-delay 3 --retry-connrefused -o "$2" "${WEFT_URL%/}/agent/download/$1"; }
      get_whole() {
        get "$platform" "$program" && get "$platform.sha256" weft.sha256 &&
          [ "$( (sha256sum || shasum -a 256) < "$program" 2> /dev/null | cut -c1-64)" = "$(cut -c1-64 weft.sha256)" ]
      }
      # A proxy may answer in the daemon's place for a while.
      until get_whole; do
        [ "$SECONDS" -lt 12 ] || { echo "cannot get a weft for $platform that matches its digest" >&2; exit 3; }
        sleep 1
      done
      chmod +x "$program"
    displayName: Get weft

  # RUN and SHARE are the job's variables `run` and `share`, which a row of the plan's matrix sets.
  - bash: |
      set -eo pipefail
      export -n COMMAND SPEC PARAMS POOL_NAME WAIT # these are not for the jobs
      weft=$AGENT_TEMPDIRECTORY/weft
      case $WEFT_TOKEN in
        '$'*) echo "the secret WEFT_TOKEN is not set, as in a fork's pull request" >&2; exit 3 ;;
      esac
      if [ "$COMMAND" != run ] && [ "$COMMAND" != plan ]; then
        : "${RUN:?the variable run is empty, so the job that plans the run did not pass}"
      else
        options=(--detach --source git ${POOL_NAME:+--pool "$POOL_NAME"})
        while IFS= read -r line; do
          [ -z "$line" ] || options+=(-p "$line")
        done <<< "$PARAMS"
        RUN=$("$weft" run "${options[@]}" -- "$SPEC")
        echo "##vso[task.setvariable variable=run;isOutput=true]$RUN"
      fi
      case $COMMAND in
        run)
          "$weft" status --wait "$RUN" || true
          "$weft" report --summary "$RUN" || true
          exec "$weft" gate "$RUN"
          ;;
        plan)
          matrix=$("$weft" shares "$RUN" --format azure)
          echo "##vso[task.setvariable variable=matrix;isOutput=true]${matrix//%/%AZP25}"
          ;;
        agent) exec "$weft" agent --run "$RUN" --share "$SHARE" --source . --started-at "$WEFT_STARTED_AT" ;;
        cancel) exec "$weft" cancel "$RUN" ;;
        gate)
          [ "$WAIT" != true ] || "$weft" gate --wait "$RUN" > /dev/null || true
          "$weft" report --summary "$RUN" || true
          exec "$weft" gate "$RUN"
          ;;
      esac
    name: weft
    displayName: weft ${{ parameters.command }}
    env:
      WEFT_TOKEN: $(WEFT_TOKEN)
      COMMAND: ${{ parameters.command }}
      SPEC: ${{ parameters.spec }}
      PARAMS: ${{ parameters.params }}
      POOL_NAME: ${{ parameters.pool }}
      WAIT: ${{ parameters.wait }}

  - ${{ if eq(parameters.command, 'run') }}:
      - bash: '[ -z "$WEFT_RUN" ] || "$AGENT_TEMPDIRECTORY/weft" cancel "$WEFT_RUN"'
        displayName: Cancel the run
        condition: canceled()
        env:
          WEFT_TOKEN: $(WEFT_TOKEN)
