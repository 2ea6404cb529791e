# A tag such as v0.1.0 makes a draft release: weft for each platform, the Debian package, and their checksums.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run: {shell: bash}

jobs:
  agent:
    strategy:
      matrix:
        platform: [linux-aarch64, win-64, osx-64, osx-arm64]
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - if: startsWith(matrix.platform, 'osx-')
        uses: mamba-org/setup-micromamba@v2
      - run: apt-get update -qq && scripts/cross-build "$PLATFORM"
      - uses: actions/upload-artifact@v4
        with:
          name: agent-${{ matrix.platform }}
          path: build/release/lib/weft/agents
          if-no-files-found: error

  package:
    needs: agent
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 120
    steps:
      - run: apt-get update -qq && apt-get install -qq -y git
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: agent-*
          merge-multiple: true
          path: build/release/lib/weft/agents
      - name: Test
        run: |
          git config --global --add safe.directory "$PWD"
          chmod +x build/release/lib/weft/agents/*/*
          scripts/install-packages linux-aarch64 win-64 # the emulators, so that the agents are tested too
          scripts/test
          [[ $(build/release/bin/weft --version) == "weft ${GITHUB_REF_NAME#v}" ]] ||
            { echo "the tag is not the version in CMakeLists.txt" >&2; exit 1; }
      - name: Package
        run: |
          cpack --config build/release/CPackConfig.cmake -B build/package
          install -D -t dist build/package/*.deb
          strip -o dist/weft-linux-64 build/release/bin/weft
          agents=build/release/lib/weft/agents
          cp "$agents/linux-aarch64/weft" dist/weft-linux-aarch64
          cp "$agents/osx-64/weft" dist/weft-osx-64
          cp "$agents/osx-arm64/weft" dist/weft-osx-arm64
          cp "$agents/win-64/weft.exe" dist/weft-win-64.exe
          cd dist && sha256sum weft* > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist, if-no-files-found: error}

  publish:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
