#!/usr/bin/env bash
# The body of action.yml, which passes each input as INPUT_NAME.
# shellcheck disable=SC2153
set -euo pipefail
started_at=$(date +%s)
folder=$RUNNER_TEMP/weft-bin

stop() {
  echo "::error::$2"
  exit "$1"
}

fetch() { curl -fsSL --retry 10 --retry-delay 3 --retry-connrefused "$@"; }
digest_of() { (sha256sum || shasum -a 256) < "$1" 2> /dev/null | cut -c1-64; }

choose_build() {
  suffix=
  case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) platform=linux-64 ;;
    Linux-ARM64) platform=linux-aarch64 ;;
    macOS-X64) platform=osx-64 ;;
    macOS-ARM64) platform=osx-arm64 ;;
    Windows-X64) platform=win-64 suffix=.exe ;;
    *) stop 2 "weft has no build for $RUNNER_OS $RUNNER_ARCH; call the REST API with curl" ;;
  esac
}

# The daemon's own client always matches it.
download_from_daemon() {
  local address=${WEFT_URL%/}/agent/download/$platform
  # A proxy may answer in the daemon's place for a while.
  until fetch -o "$1" "$address" && [[ $(digest_of "$1") == "$(fetch "$address.sha256" | cut -c1-64)" ]]; do
    ((SECONDS < 12)) || stop 3 "cannot get a weft for $platform that matches its digest; check the input url"
    sleep 1
  done
}

download_from_release() {
  local version release file=weft-$platform$suffix sums=$folder/SHA256SUMS
  version=$(sed -n 's/^project(weft VERSION \([0-9.]*\).*/\1/p' "$GITHUB_ACTION_PATH/CMakeLists.txt")
  release=${INPUT_RELEASE:-$GITHUB_SERVER_URL/$INPUT_REPOSITORY/releases/download/v$version}
  if ! fetch -o "$sums" "${release%/}/SHA256SUMS" || ! fetch -o "$1" "${release%/}/$file"; then
    stop 3 "cannot get $file from $release; publish that release, or name another in the input release"
  fi
  [[ -z $INPUT_SHA256 || $(digest_of "$sums") == "${INPUT_SHA256#sha256:}" ]] ||
    stop 3 "SHA256SUMS of $release does not have the digest in the input sha256"
  grep -q "^$(digest_of "$1") [ *]$file" "$sums" || stop 3 "$file of $release does not match its digest in SHA256SUMS"
}

install_weft() {
  choose_build
  mkdir -p "$folder"
  if [[ -n $WEFT_URL ]]; then download_from_daemon "$folder/unchecked"; else download_from_release "$folder/unchecked"; fi
  chmod +x "$folder/unchecked"
  mv -f "$folder/unchecked" "$folder/weft$suffix"
  echo "$folder" >> "$GITHUB_PATH"
}

# A fork's pull request can sign in nowhere. Jobs that the workflow's own runners take need no daemon.
falls_back() {
  [[ $INPUT_COMMAND == plan && ${INPUT_FORK:-} == true && -z ${WEFT_TOKEN:-}${ACTIONS_ID_TOKEN_REQUEST_URL:-} ]] || return
  INPUT_POOLS=$(fetch "${WEFT_URL%/}/agent/pools") || stop 3 "cannot ask the daemon for its external pools"
  [[ $INPUT_POOLS != '{}' ]] || stop 3 "a fork's pull request cannot sign in, and the daemon has no external pool"
  echo "::notice::A fork's pull request cannot sign in, so this run goes on without the daemon, on external pools only"
}

# With no daemon, a plan's output `run` is JSON, and no id.
needs_no_daemon() {
  [[ -z $WEFT_URL || $INPUT_COMMAND == exec || $INPUT_RUN == '{'* || ($INPUT_COMMAND == gate && -z $INPUT_RUN) ]] || falls_back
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

[[ -z ${INPUT_EXEC:-} ]] || INPUT_COMMAND='exec'
case $INPUT_COMMAND in
  exec | plan | install) ;;
  run)
    [[ -n $WEFT_URL ]] ||
      stop 3 "the input url is empty, as a secret is in a fork's pull request; with no daemon, give exec or a command"
    ;;
  agent | gate | cancel)
    [[ -n $INPUT_RUN || ($INPUT_COMMAND == gate && -n ${INPUT_NEEDS:-}${INPUT_EXPECT:-}) ]] ||
      stop 1 "the input run is empty, so the job that plans the run did not pass; a gate after exec takes the input needs"
    ;;
  *) stop 2 "the input command must be run, plan, agent, gate, cancel or install" ;;
esac
install_weft
[[ $INPUT_COMMAND != install ]] || exit 0

if needs_no_daemon; then
  [[ $INPUT_COMMAND != cancel ]] || exit 0
  "$folder/weft" step prepare "$RUNNER_TEMP/weft-step"
  mkdir -p .weft-action
  cp "$GITHUB_ACTION_PATH/client/workflows/no-server.yml" .weft-action/action.yml
  echo here=true >> "$GITHUB_OUTPUT"
  exit
fi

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
    [[ $INPUT_WAIT != true ]] || "$folder/weft" gate --wait "$INPUT_RUN" > /dev/null || true
    "$folder/weft" report --summary "$INPUT_RUN" || true
    exec "$folder/weft" gate "$INPUT_RUN"
    ;;
esac
