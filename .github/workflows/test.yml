# The tests that need only Rust and git, on each system. .ci/run has the rest, on Debian.
name: Test

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: "0"
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --workspace --locked --no-fail-fast
      - name: Build engines from git
        if: runner.os == 'Windows'
        run: "cargo test --workspace --locked --no-fail-fast --tests -- --ignored windows:: git::"
      - name: Build engines from git
        if: runner.os != 'Windows'
        run: cargo test --workspace --locked --test cli -- --ignored revisions::bisect revisions::bases
