name: Destroy a preview

on:
  pull_request:
    types: [closed]

permissions:
  contents: read

# Give the workflow that builds the preview the same group, so that the two never overlap.
concurrency:
  group: preview-pr-${{ github.event.number }}
  cancel-in-progress: false

jobs:
  destroy:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      # Sign in to the cloud here.
      - name: Destroy
        # With exec, a cancelled job's signal reaches rewild and not only the shell.
        run: >-
          exec node_modules/.bin/rewild -chdir=infra reap -all
          -workspaces="$PREVIEW" -older-than=0 -delete-workspace -auto-approve -input=false
        env:
          PREVIEW: pr-${{ github.event.number }}
