name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: npm run release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          compression-level: 0

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - id: archives
        run: node -p '"url=" + url.pathToFileURL("release")' >>"$GITHUB_OUTPUT"
      - uses: ./
        with:
          download-url: ${{ steps.archives.outputs.url }}
      - name: Build the example and destroy it
        working-directory: examples/shop
        run: |
          rewild apply -auto-approve -var release=v1
          rewild destroy -auto-approve

  publish:
    needs: [check, try]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - name: Publish the archives
        run: |
          flags=(--verify-tag --notes "See [the changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md).")
          [[ $GITHUB_REF_NAME != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" release/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
