name: CI

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}-checks
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          path: trueup
          # The upgrade test builds the latest release.
          fetch-depth: 0
          persist-credentials: false
      # Other projects' CRDs and manifests, which some tests read and this repository does not hold.
      - name: Require the test data
        if: vars.TEST_DATA_REPOSITORY == ''
        run: |
          echo '::error::Set the variable TEST_DATA_REPOSITORY, as CONTRIBUTING.md describes.'
          exit 1
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TEST_DATA_REPOSITORY }}
          path: test-data
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
          cache-dependency-path: trueup/package-lock.json
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Let the image test use user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: trueup/.ci/run
        env:
          TRUEUP_TEST_SHARED: ${{ github.workspace }}/test-data
