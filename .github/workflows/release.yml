# A tag makes a draft release, once what it would publish has been installed and run.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: goreleaser/goreleaser-action@v6
        with:
          install-only: true
          version: "~> v2"
      - run: sudo apt-get update && sudo apt-get install --yes libarchive-tools qemu-user
      - run: scripts/release && scripts/test-release
      - run: scripts/release --publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
