name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Use the Rust that Cargo.toml names, since each new clippy has new lints
        run: |
          rust=$(.github/rust.sh --component clippy,rustfmt)
          echo "RUSTUP_TOOLCHAIN=$rust" >> "$GITHUB_ENV"
      - uses: actions/setup-go@v6
        with:
          go-version-file: tests/peers/go.mod
          cache-dependency-path: tests/peers/*.sum
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$HOME/go/bin" >> "$GITHUB_PATH"
      - run: make lint
      - run: make test
      - run: make test-peers
      - run: sudo apt-get update && sudo apt-get install --yes haproxy nginx-light
      - run: make test-proxies
      - name: Let Chromium make its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-browser

  selftest:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: make selftest

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          args: --cluster kind --strict
