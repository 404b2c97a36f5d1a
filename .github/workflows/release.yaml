name: Release

on:
  push:
    tags: ['v[0-9]+.*']

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      VERSION: ${{ github.ref_name }}
      DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          # A release is built from source alone.
          cache: false
      - run: make test
      - run: make dist
      - name: Publish the files as a draft
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" dist/* --draft --verify-tag --generate-notes
