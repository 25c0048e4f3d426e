version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    lll: { line-length: 120, tab-width: 4 }
    staticcheck:
      dot-import-whitelist:
        - github.com/ralph-box/ralph-box/internal/test/harness
        - github.com/ralph-box/ralph-box/internal/test/testkit
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowed-packages:
                - github.com/ralph-box/ralph-box/internal/test/harness
                - github.com/ralph-box/ralph-box/internal/test/testkit
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: internal/base/lazy/, linters: [revive], text: "exported method" }
      # Each Type method is one line that names its event.
      - { path: internal/shared/event/, linters: [revive], text: "exported method \\w+\\.Type" }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ralph-box/ralph-box]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
