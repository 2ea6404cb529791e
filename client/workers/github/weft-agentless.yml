# One run of this workflow is one job of an agentless weft pool. It needs bash, and no route to the daemon.
# Whoever can dispatch it can run code with the secrets that it names.
name: weft agentless worker
# weftd finds a run again by this name.
run-name: weft ${{ inputs.session }}

on:
  workflow_dispatch:
    inputs:
      session: {description: The session's public key, required: true, type: string}
      labels: {description: "The runner's labels, as JSON", required: true, type: string}
      minutes: {description: The pool's cap, required: true, type: string}
      commit: {description: A commit of this repository to start jobs in, required: false, type: string}
      job: {description: "The job's values and scripts, in base64", required: true, type: string}

permissions:
  contents: read

jobs:
  session:
    runs-on: ${{ fromJSON(inputs.labels) }}
    timeout-minutes: ${{ fromJSON(inputs.minutes) }}
    defaults:
      run: {shell: bash}
    steps:
      - name: Check out the commit
        if: inputs.commit != ''
        env:
          COMMIT: ${{ inputs.commit }}
          GIT_LFS_SKIP_SMUDGE: "1" # as in the provider's own checkout
          JOB: ${{ inputs.job }}
          TOKEN: ${{ secrets.WEFT_CHECKOUT_TOKEN || github.token }}
        run: |
          git init -q "$RUNNER_TEMP/source"
          cd "$RUNNER_TEMP/source"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          # The token is in this step's variables alone, so that it is not left where jobs could read it.
          login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
          export GIT_CONFIG_PARAMETERS="'http.$GITHUB_SERVER_URL/.extraheader=Authorization: basic $login'"
          GIT_CONFIG_PARAMETERS+=" 'url.$GITHUB_SERVER_URL/.insteadOf=git@${GITHUB_SERVER_URL#*//}:'"
          git fetch -q --depth 1 -- origin "$COMMIT"
          git checkout -q --detach FETCH_HEAD
          # A job whose spec has `checkout` knows how to fetch the rest.
          printf %s "$JOB" | base64 -d > ../weft-job.sh
          [ "$(head -c 15 ../weft-job.sh)" != 'weft_checkout()' ] || bash ../weft-job.sh --checkout
          echo "CHECKOUT=$RUNNER_TEMP/source" >> "$GITHUB_ENV"

      # weftd takes the job's time from the step of this name.
      - name: Run the job
        env:
          JOB: ${{ inputs.job }}
          # Add each name of the pool's `secrets` here, as NAME: and its value from `secrets`.
        run: |
          printf %s "$JOB" | base64 -d > "$RUNNER_TEMP/weft-job.sh"
          unset JOB
          exec bash "$RUNNER_TEMP/weft-job.sh" "$RUNNER_TEMP" "${CHECKOUT:-}"
