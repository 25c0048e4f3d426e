# For scripts/release, which writes dist/.
version: 2
project_name: ralph-box

before:
  hooks:
    - sh -c 'mkdir -p bin/completions && for shell in bash zsh fish; do go run ./cmd/ralph-box completion $shell >bin/completions/ralph-box.$shell; done'

builds:
  - main: ./cmd/ralph-box
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: -s -w -X main.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      # A Linux build is also the guest for any other host whose engine has that processor.
      post: sh -c 'mkdir -p dist/guests && cp "{{ .Path }}" dist/guests/ralph-box-{{ .Os }}-{{ .Arch }}'

archives:
  - name_template: ralph-box_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - { src: bin/completions/*, dst: completions }
      - src: 'dist/guests/ralph-box-linux-{{ if ne .Os "linux" }}*{{ else if eq .Arch "amd64" }}arm64{{ else }}amd64{{ end }}'
        strip_parent: true

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Leaves a coding agent alone with a project, and commits only what passes its checks.
    homepage: https://github.com/ralph-box/ralph-box
    maintainer: The ralph-box project
    license: MIT
    dependencies: [git]
    # A guest is looked for beside the program, and does not belong on the PATH.
    bindir: /usr/lib/ralph-box
    contents:
      - { src: ../lib/ralph-box/ralph-box, dst: /usr/bin/ralph-box, type: symlink }
      - src: 'dist/guests/ralph-box-linux-{{ if eq .Arch "amd64" }}arm64{{ else }}amd64{{ end }}'
        dst: /usr/lib/ralph-box/
      - { src: bin/completions/ralph-box.bash, dst: /usr/share/bash-completion/completions/ralph-box }
      - { src: bin/completions/ralph-box.fish, dst: /usr/share/fish/vendor_completions.d/ralph-box.fish }
      - { src: bin/completions/ralph-box.zsh, dst: /usr/share/zsh/vendor-completions/_ralph-box, packager: deb }
      - { src: bin/completions/ralph-box.zsh, dst: /usr/share/zsh/site-functions/_ralph-box, packager: rpm }
      - { src: LICENSE, dst: /usr/share/doc/ralph-box/copyright }

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .Env.COMMIT }}" # its own is "none" without a remote

release:
  draft: true
