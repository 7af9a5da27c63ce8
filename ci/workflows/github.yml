# Copy to .github/workflows/ in the repository that holds pool.toml. Linted, but not run on GitHub.
name: HTCondor config

on: [push, pull_request]

permissions:
  contents: read

env:
  # Where you get condor-chaos, pinned. The cached images go with it.
  CONDOR_CHAOS: git+https://git.example.org/condor-chaos.git@v0.1.0

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$CONDOR_CHAOS"

      - id: images
        uses: actions/cache/restore@v4
        with:
          path: ~/images.tar
          key: images-${{ env.CONDOR_CHAOS }}
      - if: steps.images.outputs.cache-hit == 'true'
        run: docker load --input ~/images.tar
      - if: steps.images.outputs.cache-hit != 'true'
        run: condor-chaos images build --htcondor 23.9 --htcondor 25.14 | xargs docker save --output ~/images.tar
      - if: steps.images.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/images.tar
          key: images-${{ env.CONDOR_CHAOS }}

      - run: condor-chaos check --htcondor 23.9 --htcondor 25.14 --chaos-report report
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report

defaults:
  run:
    shell: bash  # With pipefail, so that a failed build is not cached.
