# Each week, proposes lessons for CLAUDE.md or AGENTS.md as a pull request.
# Copy it to .github/workflows/, add the secret ANTHROPIC_API_KEY, and turn on
# "Allow GitHub Actions to create and approve pull requests" in the settings.
name: Learn

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: learn

jobs:
  learn:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # to push the branch
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Look for a proposal that still awaits review
        id: open
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          count=$(gh pr list --limit 500 --json headRefName,isCrossRepository \
            --jq 'map(select((.headRefName | startswith("learn/")) and (.isCrossRepository | not))) | length')
          echo "count=$count" >> "$GITHUB_OUTPUT"

      - uses: actions/setup-go@v6
        if: steps.open.outputs.count == '0'
        with:
          go-version: stable
          cache: false

      - name: Install ralph-box
        if: steps.open.outputs.count == '0'
        # Pin a version here.
        run: CGO_ENABLED=0 go install github.com/ralph-box/ralph-box/cmd/ralph-box@latest

      # The only step with the model's key, and it has no GitHub token.
      - name: Learn
        if: steps.open.outputs.count == '0'
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          # The agent's output is not to be read as workflow commands.
          openssl rand -hex 16 > "$RUNNER_TEMP/resume"
          echo "::stop-commands::$(cat "$RUNNER_TEMP/resume")" >&2
          # With exec, a cancelled job's signal reaches ralph-box.
          exec ralph-box learn --since 4w --max-cost 2 --trust --json > "$RUNNER_TEMP/learned.json"

      - name: Open a pull request
        if: steps.open.outputs.count == '0'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          echo "::$(cat "$RUNNER_TEMP/resume")::"
          branch=$(jq -r '.branch // empty' "$RUNNER_TEMP/learned.json")
          [ -n "$branch" ] || exit 0
          gh auth setup-git
          git push origin "$branch:$branch-$GITHUB_RUN_NUMBER"
          gh pr create --base "$GITHUB_REF_NAME" --head "$branch-$GITHUB_RUN_NUMBER" \
            --title "$(git log -1 --format=%s "$branch")" --body "$(git log -1 --format=%b "$branch")"
