#!/usr/bin/env bash
# The body of action.yml, which passes each input as INPUT_NAME.
set -euo pipefail
started_at=$(date +%s)
folder=$RUNNER_TEMP/weft-bin

stop() {
  echo "::error::$2"
  exit "$1"
}

# download_whole ADDRESS FILE
download_whole() {
  local fetch=(curl -fsS --retry 10 --retry-delay 3 --retry-connrefused) digest
  "${fetch[@]}" -o "$2" "$1" || return
  digest=$( (sha256sum || shasum -a 256) < "$2" 2> /dev/null | cut -c1-64)
  [[ $digest == "$("${fetch[@]}" "$1.sha256" | cut -c1-64)" ]]
}

# The client comes from the daemon, so the two always match.
install_weft() {
  local platform program=weft
  case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) platform=linux-64 ;;
    Linux-ARM64) platform=linux-aarch64 ;;
    macOS-X64) platform=osx-64 ;;
    macOS-ARM64) platform=osx-arm64 ;;
    Windows-X64) platform=win-64 program=weft.exe ;;
    *) stop 2 "weft has no build for $RUNNER_OS $RUNNER_ARCH; call the REST API with curl" ;;
  esac
  mkdir -p "$folder"
  # A proxy may answer in the daemon's place for a while.
  until download_whole "${WEFT_URL%/}/agent/download/$platform" "$folder/$program"; do
    ((SECONDS < 12)) || stop 3 "cannot get a weft for $platform that matches its digest; check the input url"
    sleep 1
  done
  chmod +x "$folder/$program"
  echo "$folder" >> "$GITHUB_PATH"
}

submit() {
  local options=(--detach --source git) line
  while IFS= read -r line; do
    line=${line%$'\r'}
    [[ -z ${line// /} ]] || options+=(-p "$line")
  done <<< "$INPUT_PARAMS"
  [[ -z $INPUT_POOL ]] || options+=(--pool "$INPUT_POOL")
  [[ -z $INPUT_COMMIT ]] || options+=(--commit "$INPUT_COMMIT")
  run=$("$folder/weft" run "${options[@]}" -- "$INPUT_SPEC")
  echo "run=$run" >> "$GITHUB_OUTPUT"
  echo "[weft run $run](${WEFT_URL%/}/#/runs/$run)" >> "$GITHUB_STEP_SUMMARY"
}

[[ -n $WEFT_URL ]] || stop 3 "the input url is empty, as a secret is in a fork's pull request"
case $INPUT_COMMAND in
  run | plan | install) ;;
  agent | gate | cancel) [[ -n $INPUT_RUN ]] || stop 1 "the input run is empty, so the job that plans the run did not pass" ;;
  *) stop 2 "the input command must be run, plan, agent, gate, cancel or install" ;;
esac
install_weft

case $INPUT_COMMAND in
  run) submit ;;
  plan)
    submit
    matrix=$("$folder/weft" shares "$run" --format github)
    empty=false
    [[ $matrix != '{"include":[]}' ]] || empty=true
    printf 'matrix=%s\nempty=%s\n' "$matrix" "$empty" >> "$GITHUB_OUTPUT"
    ;;
  agent)
    exec "$folder/weft" agent --run "$INPUT_RUN" --share "$INPUT_SHARE" --source . --started-at "$started_at"
    ;;
  cancel) exec "$folder/weft" cancel "$INPUT_RUN" ;;
  gate)
    [[ $INPUT_WAIT != true ]] || exec "$folder/weft" gate --wait "$INPUT_RUN"
    exec "$folder/weft" gate "$INPUT_RUN"
    ;;
esac
