# A job for a pipeline schedule. It builds what it can, and opens or continues a merge request.
# It needs a runner that allows docker:dind, and two masked variables: ANTHROPIC_API_KEY,
# and GITLAB_TOKEN with the api and write_repository scopes.
ralph-box:
  image: golang:1.26
  services: [docker:dind]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: ralph-box
  timeout: 6h
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
    RALPH_WORKSPACE: copy
    RALPH_VERSION: latest
    RALPH_MAX_TIME: 5h
    RALPH_MAX_COST: "20"
  before_script:
    - CGO_ENABLED=0 go install "github.com/ralph-box/ralph-box/cmd/ralph-box@$RALPH_VERSION"
  script:
    # The job's own token cannot push.
    - git remote set-url origin "$CI_SERVER_URL/$CI_PROJECT_PATH.git"
    - git config credential.helper '!f() { echo username=oauth2; echo "password=$GITLAB_TOKEN"; }; f'
    # The state may not lie in the project, and GitLab caches nothing else.
    - export RALPH_STATE_DIR="$HOME/ralph-box"
    - mkdir -p .ralph-box-job/state "$RALPH_STATE_DIR" && cp -R .ralph-box-job/state/. "$RALPH_STATE_DIR"
    - ralph-box run --pr --junit .ralph-box-job/junit.xml
  after_script:
    - export RALPH_STATE_DIR="$HOME/ralph-box"
    - (cd "$RALPH_STATE_DIR" && cp --parents projects/*/*.db* "$CI_PROJECT_DIR/.ralph-box-job/state")
  allow_failure:
    exit_codes: [3, 4] # a draft is open: a person is needed, or work is left
  cache:
    key: ralph-box
    paths: [.ralph-box-job/state]
    when: always
  artifacts:
    when: always
    reports:
      junit: .ralph-box-job/junit.xml
