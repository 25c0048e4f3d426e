# Each night, builds more of the plan and keeps one pull request up to date.
# Copy it to .github/workflows/, add the secret ANTHROPIC_API_KEY, and turn on
# "Allow GitHub Actions to create and approve pull requests" in the settings.
name: Nightly

on:
  schedule:
    - cron: "23 1 * * *"
  workflow_dispatch:

permissions: {}

concurrency: nightly

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the branch
      pull-requests: write
      checks: read # these three let it follow failed checks
      statuses: read
      actions: read
    steps:
      - uses: actions/checkout@v5

      - uses: ralph-box/ralph-box@main # pin a commit here
        with:
          max-cost: 20
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
