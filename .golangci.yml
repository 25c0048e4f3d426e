version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        loop:
          files: ["**/loop/**"]
          deny:
            - { pkg: github.com/docker, desc: the loop never talks to the engine }
            - { pkg: github.com/ralph-box/ralph-box/sandbox, desc: the loop never talks to the engine }
            - { pkg: github.com/ralph-box/ralph-box/internal/repo, desc: the user's repository is the host's }
        host:
          files: ["!**/loop/**", "!**/cmd/**"]
          deny:
            - { pkg: github.com/ralph-box/ralph-box/loop, desc: the host never runs a gate }
    staticcheck:
      dot-import-whitelist: [github.com/ralph-box/ralph-box/internal/testkit]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{ allowed-packages: [github.com/ralph-box/ralph-box/internal/testkit] }]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Each Type method is one line that names its event.
      - { path: internal/event/, linters: [revive], text: "exported method \\w+\\.Type" }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ralph-box/ralph-box]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
