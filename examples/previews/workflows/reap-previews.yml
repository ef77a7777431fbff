name: Reap old previews

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: reap-previews
  cancel-in-progress: false

env:
  AGE: 72h
  TF_INPUT: "0"

jobs:
  find:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.find.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      # Sign in to the cloud here.
      - id: find
        # A workspace that cannot be read fails this job, and the others still go.
        # GitHub takes 256 jobs in a matrix and refuses an empty one. Any more wait for the next night.
        run: |
          status=0
          node_modules/.bin/rewild -chdir=infra reap -all -workspaces='pr-*' -older-than="$AGE" \
            -delete-workspace -dry-run -json >due.json || status=$?
          echo "matrix=$(jq -c 'select(.include != []) | {include: [.include[:256][] | {workspace}]}' due.json)" >>"$GITHUB_OUTPUT"
          exit "$status"

  reap:
    needs: find
    if: ${{ !cancelled() && needs.find.outputs.matrix != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      # One workspace's failure must not interrupt the others.
      fail-fast: false
      max-parallel: 10
      matrix: ${{ fromJSON(needs.find.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      # Sign in to the cloud here.
      - name: Reap
        # The age is given again, since the preview may have been rebuilt while this job waited.
        run: >-
          exec node_modules/.bin/rewild -chdir=infra reap -all
          -workspaces="$PREVIEW" -older-than="$AGE" -delete-workspace -auto-approve
        env:
          PREVIEW: ${{ matrix.workspace }}
