# Copy to .github/workflows/ in the repository that holds pool.toml. Linted, but not run on GitHub.
name: HTCondor config

on: [push, pull_request]

permissions:
  contents: read

env:
  # Where you get condor-chaos, pinned.
  CONDOR_CHAOS: git+https://git.example.org/condor-chaos.git@v0.1.0

defaults:
  run:
    shell: bash  # With pipefail, so that a failed build is not cached.

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install "$CONDOR_CHAOS"

      - id: images
        uses: actions/cache/restore@v6
        with:
          path: ~/images.tar
          # The site, and the versions that this file names, decide which images are needed.
          key: condor-chaos-${{ hashFiles('pool.toml', '.github/workflows/*') }}
      - if: steps.images.outputs.cache-hit == 'true'
        run: docker load --input ~/images.tar
      - if: steps.images.outputs.cache-hit != 'true'
        run: |
          condor-chaos images build --pool-file pool.toml --htcondor 23.9 --htcondor 25.14 |
            xargs docker save --output ~/images.tar
      # Saved before the check, so that a run with findings fills the cache too.
      - if: steps.images.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ~/images.tar
          key: ${{ steps.images.outputs.cache-primary-key }}

      - run: condor-chaos check --htcondor 23.9 --htcondor 25.14 --chaos-report report
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report
