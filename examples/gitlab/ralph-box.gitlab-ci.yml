# Builds the plan's features in a scheduled pipeline, and keeps one merge request for them.
# Include it from .gitlab-ci.yml, add a schedule, and set two masked CI/CD variables:
#
#   ANTHROPIC_API_KEY  or your agent's key
#   GITLAB_TOKEN       an access token with the Developer role and the api and write_repository
#                      scopes. CI_JOB_TOKEN cannot open a merge request.
#
# The runner must be privileged and share /certs/client, as for any use of docker:dind.
ralph-box:
  image: golang:1.26
  services:
    - name: docker:28-dind
      alias: docker
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # Two at once would build the same feature.
  resource_group: ralph-box
  # Keep RALPH_MAX_TIME well below this and below the runner's own limit, or nothing is pushed.
  timeout: 3h
  variables:
    RALPH_BOX_VERSION: latest
    RALPH_MAX_TIME: 150m
    RALPH_WORKSPACE: copy
    RALPH_STATE_DIR: /var/tmp/ralph-box
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
  before_script:
    - CGO_ENABLED=0 GOTOOLCHAIN=auto go install "github.com/ralph-box/ralph-box/cmd/ralph-box@$RALPH_BOX_VERSION"
    # The checkout's address has the job's token, which may not push. The new one is written nowhere.
    - git remote set-url origin "${CI_PROJECT_URL%%://*}://oauth2@${CI_PROJECT_URL#*://}.git"
    - git config --replace-all credential.helper ''
    - git config --add credential.helper '!f() { echo "password=$GITLAB_TOKEN"; }; f'
    - git config user.name "$GITLAB_USER_NAME"
    - git config user.email "$GITLAB_USER_EMAIL"
    # GitLab caches only inside the project, and the state must lie outside it.
    - mkdir -p "$RALPH_STATE_DIR" .ralph-box-cache
    - cp -R .ralph-box-cache/. "$RALPH_STATE_DIR"
    - rm -rf .ralph-box-cache .ralph-box-report
  script:
    - code=0
    - ralph-box run --pr --junit .ralph-box-report/junit.xml --max-time "$RALPH_MAX_TIME" $RALPH_ARGS || code=$?
    - |
      # Only the two databases, since the rest has copies of ignored files. After a crash,
      # the next run would clear up in a checkout that is not the same.
      case $code in 0 | 2 | 3 | 4)
        mkdir .ralph-box-cache
        (cd "$RALPH_STATE_DIR" && find . -path './projects/*' -name '*.db*' -exec cp --parents {} "$CI_PROJECT_DIR/.ralph-box-cache" \;)
      esac
    - |
      # A run that could not start or deliver fails the job, whatever its exit code.
      test -e .ralph-box-report/junit.xml || exit 1
      git bundle create --quiet .ralph-box-report/work.bundle --branches --glob=refs/ralph --not --remotes 2>/dev/null || true
      ralph-box logs --json >.ralph-box-report/events.jsonl
      ralph-box report --output .ralph-box-report/report.html
      if grep -q '"reason":"not_delivered"' .ralph-box-report/events.jsonl; then exit 1; fi
    - exit "$code"
  # A person is needed, or a limit was reached with work left.
  allow_failure:
    exit_codes: [3, 4]
  cache:
    key: ralph-box-state
    paths: [.ralph-box-cache]
    when: always
  artifacts:
    when: always
    paths: [.ralph-box-report]
    reports:
      junit: .ralph-box-report/junit.xml
