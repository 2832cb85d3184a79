# A nightly benchmark on GitHub Actions. Save it as .github/workflows/nightly.yml, and change the two marked lines.
name: nightly benchmarks
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: nightly-lake # two jobs at once would each save a lake that lacks the other's runs
env:
  BENCHLAKE_LAKE: ${{ github.workspace }}/nightly-lake
jobs:
  measure:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the order and subjects of past commits
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install ./benchlake # CHANGE: to where your copy of benchlake is, and add your project
      - name: Restore the newest lake
        uses: actions/cache/restore@v4
        with:
          path: nightly-lake
          key: nightly-lake-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-lake-
      - name: Measure # CHANGE: to your program, and what it prints
        run: benchlake bench cmd --host ci --rounds 3 --extract 'latency_s:ms=took ([0-9.]+) ms' -- python benchmark.py
      - name: Save the lake
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: nightly-lake
          key: nightly-lake-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep a copy to download
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: nightly-lake-${{ github.run_attempt }}
          path: nightly-lake
      - name: Judge
        if: ${{ !cancelled() }}
        run: benchlake history --metric latency_s --gate --format markdown >> "$GITHUB_STEP_SUMMARY"
