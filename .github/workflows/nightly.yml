name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# One night's history is the next one's input, so runs wait for each other.
concurrency: nightly

jobs:
  properties:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: pip install -e ".[test]"
      - run: pytest --hypothesis-profile=nightly

  study:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    outputs:
      page: ${{ steps.page.outcome }}
      # Each attempt needs a name of its own, and `publish` may be re-run without this job.
      artifact: ${{ steps.name.outputs.artifact }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - run: pip install .
      - name: Name the page
        id: name
        run: echo "artifact=page-$GITHUB_RUN_ATTEMPT" >> "$GITHUB_OUTPUT"
      - name: Restore the history
        uses: actions/cache/restore@v5
        with:
          path: nightly/knn-verify-store
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      - name: Run the study
        run: >-
          knn-verify report reports/nightly.toml --seed "$(date -u +%Y%m%d)" --out nightly --publish site
          --manual "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_SHA/docs"

      # A night that fails is the one that most needs its history and its page.
      - name: Drop stored jobs after two days, and runs after thirty
        if: ${{ !cancelled() }}
        run: |
          mkdir -p nightly/knn-verify-store/{jobs,runs}
          find nightly/knn-verify-store/jobs -name '*.json' -mtime +1 -delete
          find nightly/knn-verify-store/runs -name '*.json.gz' | sort | head -n -30 | xargs -r rm
      - name: Keep the history
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: nightly/knn-verify-store
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('site/summary.md') != '' }}
        run: cat site/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Upload the page
        id: page
        if: ${{ !cancelled() && hashFiles('site/index.html') != '' }}
        uses: actions/upload-pages-artifact@v5
        with:
          name: ${{ steps.name.outputs.artifact }}
          path: site

  publish:
    needs: study
    if: ${{ !cancelled() && needs.study.outputs.page == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
        with:
          artifact_name: ${{ needs.study.outputs.artifact }}
