# A tag such as v0.1.0 builds an archive for each platform, and publishes them as a release.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      NAME: plyfleet-${{ github.ref_name }}-${{ matrix.target }}
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
      # So that it starts without Visual C++'s runtime installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable install --locked --path cli --target "$TARGET" --root "$NAME" --no-track
      - name: Try the program
        run: |
          export PATH="$PWD/$NAME/bin:$PATH" PLYFLEET_DB="$RUNNER_TEMP/plyfleet.db"
          test "$(plyfleet --version)" = "plyfleet ${GITHUB_REF_NAME#v}"
          plyfleet perft 6 --expect 119060324
          plyfleet suite --depth 3
          plyfleet match --engine cmd=builtin depth=2 --engine cmd=builtin depth=1 --rounds 4
      - name: Pack
        run: |
          cp -R README.md LICENSE-APACHE LICENSE-MIT docs "$NAME"
          mkdir dist
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            "$NAME/bin/plyfleet" man "$NAME/share/man/man1"
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum plyfleet-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes plyfleet-* SHA256SUMS
