# Copy to .github/workflows/. The agent, golden set, rules and baseline come from whichlayer.toml.
name: Agent gate

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the agent and whichlayer
        run: pip install --requirement requirements.txt
      - name: Run the golden set
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          whichlayer run --name pull-request
          whichlayer report pull-request --output results/cases.xml
          whichlayer report pull-request --output results/run.json
      - name: Gate
        run: whichlayer gate pull-request --output results/gate.md --output results/gate.xml
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('results/gate.md') != '' }}
        run: cat results/gate.md >> "$GITHUB_STEP_SUMMARY"
      - name: Comment on the pull request
        # A fork's token cannot comment.
        if: >-
          ${{ !cancelled() && hashFiles('results/gate.md') != ''
          && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file results/gate.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: whichlayer
          path: results/
