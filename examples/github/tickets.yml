# Builds each issue that a maintainer labels "ralph", and follows its pull request until that can merge.
# Copy it to .github/workflows/, add the secret ANTHROPIC_API_KEY, and turn on
# "Allow GitHub Actions to create and approve pull requests" in the settings.
name: Tickets

on:
  issues:
    types: [labeled]
  issue_comment: # a reply to a question
    types: [created]
  pull_request_review:
    types: [submitted]
  schedule: # for failed checks, conflicts, and tickets that have waited for another
    - cron: "41 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  build:
    # This only keeps needless runs away. ralph-box itself checks who has set a label or written a comment.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' ||
      github.event.label.name == 'ralph' ||
      (contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'),
      github.event.comment.author_association || github.event.review.author_association) &&
      (contains(github.event.issue.labels.*.name, 'ralph') ||
      contains(github.event.issue.body, 'ralph-box: continues') ||
      (startsWith(github.event.pull_request.head.ref, 'ralph-box/') &&
      github.event.pull_request.head.repo.full_name == github.repository)))
    # Each run looks at all that there is to do, so one at a time is enough.
    concurrency: tickets
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the branches
      pull-requests: write
      issues: write
      checks: read
      statuses: read
      actions: read # for the logs of failed checks
    steps:
      - uses: actions/checkout@v5
        with:
          # After a review, the default would be the request's own commit, with its own settings.
          ref: ${{ github.event.repository.default_branch }}

      - uses: ralph-box/ralph-box@main # pin a commit here
        with:
          issues: ralph
          max-cost: 20
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
