# Tests an engine every night, and publishes its history with GitHub Pages.
#
# 1. Run `plyfleet init` in the engine's repository, and commit plyfleet.toml.
# 2. Copy this file to .github/workflows/nightly.yml.
# 3. Set the repository variable PLYFLEET_GIT to plyfleet's git URL, and PLYFLEET_REV to a tag or commit.
# 4. Under Settings, Pages, choose GitHub Actions as the source.
#
# The store goes from night to night as an artifact, so the history survives a pause of up to 90 days.
# It holds the engine's sources, and whoever can read the repository can download it.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each night starts from the store of the one before.
concurrency: plyfleet-nightly

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      contents: read
    outputs:
      has-pages: ${{ steps.pages.outcome == 'success' }}
    env:
      PLYFLEET_GIT: ${{ vars.PLYFLEET_GIT }}
      PLYFLEET_REV: ${{ vars.PLYFLEET_REV }}
      STORE: plyfleet-nightly/store/plyfleet.db
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/cache/restore@v4
        id: program
        with:
          path: ~/.cargo/bin/plyfleet
          key: plyfleet-${{ runner.os }}-${{ runner.arch }}-${{ vars.PLYFLEET_REV }}
      - name: Install plyfleet
        if: steps.program.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${PLYFLEET_GIT:?}" --rev "${PLYFLEET_REV:?}" plyfleet
      - uses: actions/cache/save@v4
        if: steps.program.outputs.cache-hit != 'true'
        with:
          path: ~/.cargo/bin/plyfleet
          key: ${{ steps.program.outputs.cache-primary-key }}

      - name: Fetch the store
        id: fetch
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p plyfleet-nightly/store
          # The newest from this branch: a fork's pull request could upload one of the same name.
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=plyfleet-store&per_page=100" --jq '
            [.artifacts[] | select(.expired | not)
              | select(.workflow_run | .head_branch == env.GITHUB_REF_NAME and .head_repository_id == .repository_id)]
            | max_by(.id) | .workflow_run.id // empty')
          if [ -n "$run" ]; then
            gh run download "$run" --name plyfleet-store --dir plyfleet-nightly/store
          else
            echo "::notice::There is no earlier store, so tonight's commit becomes the base."
          fi

      # A job may take six hours, which is too few for the ltc stage.
      - name: Test
        run: >
          plyfleet test --series nightly --stage perft,stc --max-time 5h --db "$STORE"
          --junit plyfleet-nightly/junit.xml --markdown plyfleet-nightly/summary.md

      # The steps below also follow a test that fails: that night matters most.
      - name: Keep the store
        if: ${{ !cancelled() && steps.fetch.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: plyfleet-store
          path: plyfleet-nightly/store
          overwrite: true
          retention-days: 90
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('plyfleet-nightly/summary.md') != '' }}
        run: cat plyfleet-nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the JUnit report
        if: ${{ !cancelled() && hashFiles('plyfleet-nightly/junit.xml') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: junit
          path: plyfleet-nightly/junit.xml
          overwrite: true
      - name: Write the pages
        id: report
        if: ${{ !cancelled() && steps.fetch.outcome == 'success' }}
        run: plyfleet report plyfleet-nightly/pages --db "$STORE"
      - uses: actions/upload-pages-artifact@v3
        id: pages
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        with:
          path: plyfleet-nightly/pages

  publish:
    needs: test
    if: ${{ !cancelled() && needs.test.outputs.has-pages == 'true' }}
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v4
        id: deploy
