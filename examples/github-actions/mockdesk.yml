# Copy this file to .github/workflows/ in your agent's repository, and change the paths and the agent's command.
name: Mockdesk

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  evaluate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      # A wheel from `uv build`, kept in the repository. The path of a checkout of Mockdesk works too.
      - name: Install Mockdesk
        run: pip install ./vendor/mockdesk-*.whl

      # Failed episodes alone exit 0. An incomplete run exits 3.
      - name: Run the agent
        run: mockdesk run --suite ./scenarios --out run.json -- python agent.py

      # The files are written before the thresholds are judged, so a failed gate still has its report.
      - name: Report, and hold the thresholds
        if: ${{ !cancelled() && hashFiles('run.json') != '' }}
        run: >-
          mockdesk report run.json --html report.html --junit junit.xml --markdown -
          --min-strict 0.9 --max-wrong-writes 0 >> "$GITHUB_STEP_SUMMARY"

      # baseline.json is a run file that you accepted and committed. Renew it whenever the scenarios change.
      - name: Compare with the baseline
        if: ${{ !cancelled() && hashFiles('run.json') != '' && hashFiles('baseline.json') != '' }}
        run: >-
          mockdesk compare baseline.json run.json --html comparison.html --markdown -
          --fail-on-regression >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mockdesk
          path: |
            run.json
            report.html
            comparison.html
            junit.xml
