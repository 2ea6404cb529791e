name: weft
description: Supervise a workflow's builds, keep their compiles, and end with one report and one gate. A daemon is optional

# docs/workflows.md says more of each.
inputs:
  command:
    description: >-
      run (submit to the daemon, wait, and fail with the run), plan (give the spec's jobs as a matrix), agent (run one row
      of that matrix), gate (report, and pass only if the whole run did), cancel, or install (only put weft on the PATH)
    default: run

  exec:
    description: In place of a command, a build script to supervise, as a step's `run` has it
  shell:
    description: For exec, as a step's `shell`
    default: bash
  working-directory:
    description: For exec, where the script starts
  task:
    description: For exec, the build's name in the report
    default: ${{ github.job }}
  matrix:
    description: For exec, the values that tell this row from the others, as JSON
    default: ${{ toJSON(matrix) }}
  options:
    description: For exec, further options of `weft exec`, such as --stall 30m; for agent with no daemon, of `weft run`
  until:
    description: For exec, and agent with no daemon, when to stop and leave the rest to a later leg, such as 5h30m
  leg:
    description: With until, which of the workflow's legs this job is, from 1
  needs:
    description: For gate with no daemon, toJSON(needs), so that it also fails for a step that weft did not run
  expect:
    description: For gate after exec, how many results there must be; by default one for each row of each matrix

  spec:
    description: For run and plan, the spec's file
    default: weft.yml
  params:
    description: For run and plan, one NAME=VALUE a line
  pool:
    description: For run and plan, a pool for every job, in place of the spec's
  pools:
    description: For plan with no daemon, the limits of the workflow's runners, as under `pools` in weftd.yml
  commit:
    description: For run and plan, the commit to build; by default the event's. For gate after exec, the one that was built
  run:
    description: For agent, gate and cancel, the plan's output `run`
  share:
    description: For agent, the `share` of the matrix's row
  wait:
    description: For gate, true to wait for jobs on the daemon's own pools
    default: "false"

  url:
    description: The address of weftd, if there is one
  token:
    description: "A token of scope submit. Without one the job needs `permissions: {id-token: write}`"

  cache:
    description: With no daemon, false to keep no compiles in GitHub's cache
    default: "true"
  base:
    description: With no daemon, the branch whose runs write the history
    default: ${{ github.event.repository.default_branch }}
  release:
    description: With no daemon, the address of a folder with a release's files; by default this action's own release
  sha256:
    description: With no daemon, the digest that the release's SHA256SUMS must have

outputs:
  run:
    description: What agent, gate and cancel take as `run`; with a daemon, the run's id
    value: ${{ steps.weft.outputs.run || steps.here.outputs.run }}
  matrix:
    description: For plan, JSON for `strategy.matrix`; the first stage's
    value: ${{ steps.weft.outputs.matrix || steps.here.outputs.matrix }}
  empty:
    description: For plan, true where the matrix has no rows, which GitHub would refuse
    value: ${{ steps.weft.outputs.empty || steps.here.outputs.empty }}
  stages:
    description: For plan with no daemon, how many matrices must run one after another
    value: ${{ steps.here.outputs.stages }}
  matrices:
    description: For plan with no daemon, a JSON array of them
    value: ${{ steps.here.outputs.matrices }}
  built:
    description: For exec, true where the script passed in this job, and not in an earlier or later leg
    value: ${{ steps.here.outputs.built }}
  unfinished:
    description: True where `until` stopped the build, so that another leg must follow
    value: ${{ steps.here.outputs.unfinished }}

runs:
  using: composite
  steps:
    # Inputs travel as variables, so that none can become a command.
    - id: weft
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/client/workflows/github-action.sh"
      env:
        WEFT_URL: ${{ inputs.url }}
        WEFT_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SPEC: ${{ inputs.spec }}
        INPUT_PARAMS: ${{ inputs.params }}
        INPUT_POOL: ${{ inputs.pool }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_SHARE: ${{ inputs.share }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_EXEC: ${{ inputs.exec }}
        INPUT_SHELL: ${{ inputs.shell }}
        INPUT_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_UNTIL: ${{ inputs.until }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_NEEDS: ${{ inputs.needs }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_POOLS: ${{ inputs.pools }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_REPOSITORY: ${{ github.action_repository }}
        INPUT_MATRIX: ${{ inputs.matrix }}
        INPUT_ROWS: ${{ strategy.job-total }}
        INPUT_LEG: ${{ inputs.leg }}
        INPUT_FORK: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}

    # Waiting is a step of its own, since a step that is killed may lose its outputs, and the next one needs the id.
    # The gate has the last word, and refuses a run that has not ended.
    - if: inputs.command == 'run' && steps.weft.outputs.run != ''
      shell: bash
      run: |
        "$RUNNER_TEMP/weft-bin/weft" status --wait "$RUN" &
        # GitHub cancels a step by signalling its shell, and may never reach the step below.
        trap 'kill $! || true; "$RUNNER_TEMP/weft-bin/weft" cancel "$RUN"; exit 130' INT TERM
        wait $! || true
        "$RUNNER_TEMP/weft-bin/weft" report --summary "$RUN" || true
        exec "$RUNNER_TEMP/weft-bin/weft" gate "$RUN"
      env:
        WEFT_URL: ${{ inputs.url }}
        WEFT_TOKEN: ${{ inputs.token }}
        RUN: ${{ steps.weft.outputs.run }}

    - if: cancelled() && inputs.command == 'run' && steps.weft.outputs.run != ''
      shell: bash
      run: '"$RUNNER_TEMP/weft-bin/weft" cancel "$RUN"'
      env:
        WEFT_URL: ${{ inputs.url }}
        WEFT_TOKEN: ${{ inputs.token }}
        RUN: ${{ steps.weft.outputs.run }}

    # client/workflows/no-server.yml, which the first step has copied there. A runner fetches every action that is named
    # in this file, needed or not, but those that a local action names only once it runs.
    - id: here
      if: steps.weft.outputs.here == 'true'
      uses: ./.weft-action
      with:
        store: ${{ steps.weft.outputs.store }}
        store-earlier: ${{ steps.weft.outputs.store_earlier }}
        history: ${{ steps.weft.outputs.history }}
        history-earlier: ${{ steps.weft.outputs.history_earlier }}
        download: ${{ steps.weft.outputs.download }}
        upload: ${{ steps.weft.outputs.upload }}
