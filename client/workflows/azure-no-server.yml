# A step template that uses weft from an Azure pipeline with no daemon. Its parameters are the inputs of weft's action,
# which docs/workflows.md lists. The pipeline's artifacts carry the results, and its cache the compiles and the history.
# It needs the pipeline variable WEFT_RELEASE: the address of a folder with the files of a release.
parameters:
  - {name: command, type: string, default: exec, values: [exec, plan, agent, gate]}
  - {name: exec, type: string, default: ""}
  - {name: shell, type: string, default: bash}
  - {name: workingDirectory, type: string, default: ""}
  - {name: task, type: string, default: $(System.PhaseName)}
  - {name: options, type: string, default: ""}
  - {name: until, type: string, default: ""}
  - {name: leg, type: string, default: ""}
  - {name: needs, type: string, default: $(needs)} # a job variable: $[ convertToJson(dependencies) ]
  - {name: expect, type: string, default: ""}
  - {name: spec, type: string, default: weft.yml}
  - {name: params, type: string, default: ""} # one NAME=VALUE a line
  - {name: pools, type: string, default: ""}
  - {name: run, type: string, default: $(run)} # a row of the plan's matrix sets this variable
  - {name: cache, type: string, default: "true"}
  - {name: base, type: string, default: main}
  - {name: sha256, type: string, default: ""}
  - {name: env, type: object, default: {}} # for the build, which gets no secret variable otherwise
  - {name: name, type: string, default: weft} # of the step with the outputs

steps:
  - bash: |
      set -eo pipefail
      : "${WEFT_RELEASE:?set the pipeline variable WEFT_RELEASE to the address of the files of a release}"
      case "$AGENT_OS-$AGENT_OSARCHITECTURE" in
        Linux-X64) file=weft-linux-64 ;;
        Linux-ARM64) file=weft-linux-aarch64 ;;
        Darwin-X64) file=weft-osx-64 ;;
        Darwin-ARM64) file=weft-osx-arm64 ;;
        Windows_NT-X64) file=weft-win-64.exe suffix=.exe ;;
        *) echo "weft has no build for $AGENT_OS $AGENT_OSARCHITECTURE" >&2; exit 2 ;;
      esac
      cd "$AGENT_TEMPDIRECTORY"
      refuse() { echo "$1" >&2; exit 3; }
      digest_of() { (sha256sum || shasum -a 256) < "$1" 2> /dev/null | cut -c1-64; }
      for name in SHA256SUMS "$file"; do
        curl -fsSL --retry 10 --retry-delay 3 -O "${WEFT_RELEASE%/}/$name" || refuse "cannot get $name from $WEFT_RELEASE"
      done
      [ -z "$INPUT_SHA256" ] || [ "$(digest_of SHA256SUMS)" = "${INPUT_SHA256#sha256:}" ] ||
        refuse "SHA256SUMS does not have the digest in the parameter sha256"
      grep -q "^$(digest_of "$file") [ *]$file" SHA256SUMS || refuse "$file does not match its digest in SHA256SUMS"
      chmod +x "$file"
      mv -f "$file" "weft$suffix"
      # A row of Azure's matrix has a name, and no values of its own.
      [ "$SYSTEM_JOBNAME" = __default ] || export INPUT_MATRIX="{\"row\": \"$SYSTEM_JOBNAME\"}"
      INPUT_ROWS=$SYSTEM_TOTALJOBSINPHASE ./weft step prepare weft-step
    displayName: Get weft
    env:
      INPUT_COMMAND: ${{ parameters.command }}
      INPUT_EXEC: ${{ parameters.exec }}
      INPUT_SHELL: ${{ parameters.shell }}
      INPUT_DIRECTORY: ${{ parameters.workingDirectory }}
      INPUT_TASK: ${{ parameters.task }}
      INPUT_OPTIONS: ${{ parameters.options }}
      INPUT_UNTIL: ${{ parameters.until }}
      INPUT_LEG: ${{ parameters.leg }}
      INPUT_NEEDS: ${{ parameters.needs }}
      INPUT_EXPECT: ${{ parameters.expect }}
      INPUT_SPEC: ${{ parameters.spec }}
      INPUT_PARAMS: ${{ parameters.params }}
      INPUT_POOLS: ${{ parameters.pools }}
      INPUT_RUN: ${{ parameters.run }}
      INPUT_CACHE: ${{ parameters.cache }}
      INPUT_BASE: ${{ parameters.base }}
      INPUT_SHA256: ${{ parameters.sha256 }}

  # Azure saves a cache at the end of a job that passed, for that branch or pull request only.
  - task: Cache@2
    displayName: Restore the compiles
    condition: and(succeeded(), ne(variables.weftStep_store, ''))
    inputs:
      key: $(weftStep_store)
      restoreKeys: $(weftStep_store_earlier)
      path: $(Agent.TempDirectory)/weft-step/store

  - task: Cache@2
    displayName: Restore the history
    inputs:
      key: $(weftStep_history)
      restoreKeys: $(weftStep_history_earlier)
      path: $(Agent.TempDirectory)/weft-step/history

  - task: DownloadPipelineArtifact@2
    displayName: Download results
    condition: and(succeeded(), ne(variables.weftStep_download, ''))
    inputs:
      itemPattern: $(weftStep_download)
      targetPath: $(Agent.TempDirectory)/weft-step/in

  - bash: exec "$AGENT_TEMPDIRECTORY/weft" step perform "$AGENT_TEMPDIRECTORY/weft-step"
    name: ${{ parameters.name }}
    displayName: weft ${{ parameters.command }}
    env: ${{ parameters.env }}

  - task: PublishPipelineArtifact@1
    displayName: Upload results
    condition: and(always(), ne(variables.weftStep_upload, ''))
    inputs:
      artifact: $(weftStep_upload)
      targetPath: $(Agent.TempDirectory)/weft-step/out
