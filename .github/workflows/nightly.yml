# Set the repository variable EVALS_MODEL (anthropic[:ID] or openai[:ID]) and that provider's secret to add a live run.
name: Nightly evals

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each run continues the one before it.
concurrency: nightly-evals

jobs:
  evals:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: pip install .

      # The last results.json carries the whole trend.
      - name: Fetch the last results
        uses: actions/cache/restore@v4
        with:
          path: eval-results/results.json
          key: evals-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: evals-

      # A secret that is missing arrives empty, and the run then stops with status 2 and names it.
      - name: Run the evals
        env:
          MODEL: ${{ vars.EVALS_MODEL || 'none' }}
          TRIALS: ${{ vars.EVALS_TRIALS || '3' }}
          BASE_URL: ${{ vars.EVALS_BASE_URL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          if [ -n "$BASE_URL" ]; then
            export ANTHROPIC_BASE_URL="$BASE_URL" OPENAI_BASE_URL="$BASE_URL"
          fi
          baseline=()
          if [ -f eval-results/results.json ]; then
            baseline=(--baseline eval-results/results.json)
          fi
          python -m evals run --model "$MODEL" --trials "$TRIALS" "${baseline[@]}" --out eval-results

      - name: Show the summary
        id: summary
        if: ${{ !cancelled() && hashFiles('eval-results/summary.md') != '' }}
        run: cat eval-results/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the results for the next run, failures included
        if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: eval-results/results.json
          key: evals-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        with:
          name: evals
          path: eval-results
