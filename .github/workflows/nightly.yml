name: Nightly matrix

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  releases:
    runs-on: ubuntu-24.04
    outputs:
      list: ${{ steps.read.outputs.list }}
    steps:
      - uses: actions/checkout@v5
      - id: read
        run: echo "list=$(make --silent releases)" >> "$GITHUB_OUTPUT"

  conformance:
    name: ${{ matrix.release.minor }}${{ !matrix.release.verified && ' (not yet verified)' || '' }}
    needs: releases
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # On a release that nobody has verified, red may be the suite's fault.
    continue-on-error: ${{ !matrix.release.verified }}
    strategy:
      fail-fast: false
      matrix:
        release: ${{ fromJSON(needs.releases.outputs.list) }}
    steps:
      - uses: actions/checkout@v5
      - run: make conformance ARGS="--cluster kind --kubernetes $MINOR --slow --strict"
        env:
          MINOR: ${{ matrix.release.minor }}
      - if: ${{ !cancelled() && hashFiles('reports/latest/summary.md') != '' }}
        run: cat reports/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: results-${{ matrix.release.minor }}
          path: reports/latest

  matrix:
    needs: conformance
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          pattern: results-*
          path: runs
      - run: cargo run -- report runs/*/results.json --out reports/latest
      - run: cat reports/latest/matrix.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: matrix
          path: reports/latest

  awkward:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends haproxy
      - run: make test-awkward-all

  peers:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: tests/peers/go.mod
          cache-dependency-path: tests/peers/*.sum
      - run: make peers
      - run: git diff --exit-code reports/peers.md
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v6
        with:
          name: peers
          path: reports/latest/peers

  three-control-planes:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - name: Raise the inotify limits, which all nodes share
        run: sudo sysctl -w fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=512
      - uses: ./
        with:
          args: >-
            --cluster kind --kind-config kind-config/three-control-planes.yaml
            --strict --require several-apiservers,node,webhook
          artifact: three-control-planes

  # These runners have no container engine, so this is the part of `make test` that boots nothing.
  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: |
          rust=$(.github/rust.sh)
          cargo "+$rust" test --no-fail-fast --lib --bins --test layers --test reports
