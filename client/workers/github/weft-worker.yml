# One run of this workflow is one weft session. weftd dispatches it, so it must be on the default branch.
name: weft worker
# weftd finds a run again by this name.
run-name: weft ${{ inputs.session }}

on:
  workflow_dispatch:
    inputs:
      session: {description: The session's public key, required: true, type: string}
      labels: {description: "The runner's labels, as JSON", required: true, type: string}
      minutes: {description: The pool's cap, required: true, type: string}
      commit: {description: A commit of this repository to start jobs in, required: false, type: string}

permissions:
  contents: read
  id-token: write # the agent joins with an OIDC token

jobs:
  session:
    runs-on: ${{ fromJSON(inputs.labels) }}
    timeout-minutes: ${{ fromJSON(inputs.minutes) }}
    defaults:
      run: {shell: bash}
    env:
      # A variable and not an input: whoever can dispatch must not be able to pick the daemon that this runner obeys.
      WEFT_URL: ${{ vars.WEFT_URL }}
    steps:
      - name: Get weft
        run: |
          echo "STARTED_AT=$(date +%s)" >> "$GITHUB_ENV"
          : "${WEFT_URL:?set the repository variable WEFT_URL to the address of weftd}"
          case "$RUNNER_OS-$RUNNER_ARCH" in
            Linux-X64) platform=linux-64 program=weft ;;
            Linux-ARM64) platform=linux-aarch64 program=weft ;;
            macOS-X64) platform=osx-64 program=weft ;;
            macOS-ARM64) platform=osx-arm64 program=weft ;;
            Windows-X64) platform=win-64 program=weft.exe ;;
            *) echo "weft has no build for $RUNNER_OS $RUNNER_ARCH; use an agentless pool" >&2; exit 1 ;;
          esac
          cd "$RUNNER_TEMP"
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

      - name: Check out the commit
        if: inputs.commit != ''
        env:
          COMMIT: ${{ inputs.commit }}
          GIT_LFS_SKIP_SMUDGE: "1" # as in the provider's own checkout
          TOKEN: ${{ github.token }}
        run: |
          git init -q "$RUNNER_TEMP/source"
          cd "$RUNNER_TEMP/source"
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          # The token is passed for this one fetch, so that it is not left where jobs could read it.
          login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
          git -c "http.extraheader=Authorization: basic $login" \
            fetch -q --depth 1 -- origin "$COMMIT"
          git checkout -q --detach FETCH_HEAD
          echo "CHECKOUT=$RUNNER_TEMP/source" >> "$GITHUB_ENV"

      - name: Run jobs
        env:
          SESSION: ${{ inputs.session }}
          WEFT_OIDC_AUDIENCE: ${{ vars.WEFT_OIDC_AUDIENCE }} # only where the pool sets oidc-audience
          WEFT_CHECKOUT_TOKEN: ${{ secrets.WEFT_CHECKOUT_TOKEN || github.token }} # for a spec's `checkout`; jobs never see it
          WEFT_POOL_SECRET: ${{ secrets.WEFT_POOL_SECRET }} # only where there is no OIDC
          # Add each name of the pool's `secrets` here, in the same form.
        run: |
          export -n SESSION STARTED_AT CHECKOUT # these are not for the jobs
          exec "$RUNNER_TEMP/weft" agent --url "$WEFT_URL" --session "$SESSION" --started-at "$STARTED_AT" \
            ${CHECKOUT:+--source "$CHECKOUT"}
