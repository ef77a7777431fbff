name: Set up rewild
description: Downloads rewild, checks its checksum, and puts it on the path.

branding:
  icon: trash-2
  color: green

inputs:
  version:
    description: A version such as 1.2.3, or latest. By default, the version that this action came with.
    required: false
  download-url:
    description: A folder that holds a release's archives and SHA256SUMS, to use in place of GitHub's releases.
    required: false

runs:
  using: composite
  steps:
    - run: bash "$GITHUB_ACTION_PATH/scripts/release/set-up"
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        DOWNLOAD_URL: ${{ inputs.download-url }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
