name: ralph-box
description: Build a plan's features with a coding agent in a sealed box, and propose the work that passes

inputs:
  pull-request:
    description: Push the branch, and open or continue its pull request. That is a draft while work is left.
    default: "true"
  issues:
    description: A label. The open issues that have it are then the plan, and each gets a pull request of its own.
  base:
    description: The branch to start from and merge into. By default the repository's own.
  max-cost:
    description: The most to spend, in US dollars. By default there is no cap.
  max-time:
    description: When to stop. The default leaves time to push within a job's 6 hours.
    default: 5h
  fail-on:
    description: What fails the step. error (ralph-box failed, was misused or could not push), blocked (also, a person is needed), unfinished (also, a limit was reached) or never.
    default: error
  trust:
    description: Trust the project's .ralph/config.yaml and .ralph/Dockerfile. Never set it where a stranger's commit is checked out.
    default: "false"
  arguments:
    description: More arguments of `ralph-box run`, one on each line, as in --agent=codex. No shell reads them.
  github-token:
    description: The token for the pull request. The push uses the checkout's.
    default: ${{ github.token }}
  working-directory:
    description: The project's folder.
    default: "."

outputs:
  result:
    description: Why the run ended, such as complete, blocked or max_time
    value: ${{ steps.run.outputs.result }}
  exit-code:
    description: The run's exit code
    value: ${{ steps.run.outputs.exit-code }}
  branch:
    description: The branch that has the work
    value: ${{ steps.run.outputs.branch }}
  pull-request:
    description: The pull request's address, if there is one. With issues, those of all new ones, with spaces between.
    value: ${{ steps.run.outputs.pull-request }}
  total:
    description: The features in the plan
    value: ${{ steps.run.outputs.total }}
  done:
    description: Those that are done
    value: ${{ steps.run.outputs.done }}
  blocked:
    description: Those that are blocked
    value: ${{ steps.run.outputs.blocked }}
  accepted:
    description: The iterations that this run accepted
    value: ${{ steps.run.outputs.accepted }}
  unproven:
    description: The features that this run accepted as unproven
    value: ${{ steps.run.outputs.unproven }}
  rejected:
    description: Those that it rejected
    value: ${{ steps.run.outputs.rejected }}
  tokens:
    description: The tokens that it used
    value: ${{ steps.run.outputs.tokens }}
  cost:
    description: What it cost, in US dollars
    value: ${{ steps.run.outputs.cost }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build ralph-box
      shell: bash
      run: |
        # setup-go's matcher would make annotations of an agent's words.
        echo "::remove-matcher owner=go::"
        CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/ralph-box/bin/ralph-box" ./cmd/ralph-box

    # Only the two databases, since the rest of the state has copies of ignored files.
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/ralph-box/state/projects/*/*.db*
        key: ralph-box-state-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ralph-box-state-${{ github.job }}-

    - id: images
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/ralph-box/images.tar
        key: ralph-box-images-latest
        restore-keys: ralph-box-images-

    - name: Load the image
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" load'

    - name: Run
      id: run
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_ISSUES: ${{ inputs.issues }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TRUST: ${{ inputs.trust }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: exec "$GITHUB_ACTION_PATH/scripts/action" run

    - name: Gather the report
      id: keep
      if: always() && steps.run.outputs.exit-code != ''
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CACHED_KEY: ${{ steps.images.outputs.cache-matched-key }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" keep'

    - if: always() && steps.run.outputs.exit-code != ''
      uses: actions/upload-artifact@v4
      with:
        name: ralph-box-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/ralph-box/report

    # After a crash, the next run would clear up in a checkout that is not the same.
    - if: always() && steps.run.outputs.exit-code != '' && steps.run.outputs.result != 'failed'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/ralph-box/state/projects/*/*.db*
        key: ralph-box-state-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}

    - if: steps.keep.outputs.image-key != ''
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/ralph-box/images.tar
        key: ${{ steps.keep.outputs.image-key }}

    - name: Judge the exit code
      shell: bash
      env:
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        EXIT_CODE: ${{ steps.run.outputs.exit-code }}
        RESULT: ${{ steps.run.outputs.result }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" judge'
