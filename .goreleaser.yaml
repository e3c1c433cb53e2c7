version: 2
project_name: nbscout

before:
  hooks:
    - mkdir -p build/completions
    - go build -o build/nbscout -ldflags "-X main.version={{ .Version }}" ./cmd/nbscout
    - sh -c 'for shell in bash zsh fish; do build/nbscout completion $shell > build/completions/nbscout.$shell; done'
    - sh -c 'build/nbscout man > build/nbscout.1 && gzip -9nf build/nbscout.1'

builds:
  - main: ./cmd/nbscout
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - README.md
      - CONTRIBUTING.md
      - CHANGELOG.md
      - docs
      - { src: build/completions/*, dst: completions, strip_parent: true }
      - { src: build/nbscout.1.gz, dst: man, strip_parent: true }

nfpms:
  - formats: [deb]
    section: utils
    maintainer: The nbscout authors <nbscout@example.com>
    description: |-
      search, cross-reference and compare notebooks in a terminal
      Copies Databricks, Zeppelin, Synapse and Jupyter notebooks into a local
      index, searches them cell by cell as you type, and shows how copies differ.
    recommends: [ca-certificates]
    suggests: [git, bash-completion]
    contents:
      - { src: build/completions/nbscout.bash, dst: /usr/share/bash-completion/completions/nbscout }
      - { src: build/completions/nbscout.zsh, dst: /usr/share/zsh/vendor-completions/_nbscout }
      - { src: build/completions/nbscout.fish, dst: /usr/share/fish/vendor_completions.d/nbscout.fish }
      - { src: build/nbscout.1.gz, dst: /usr/share/man/man1/nbscout.1.gz }
      - { src: docs/*.md, dst: /usr/share/doc/nbscout/ }

checksum:
  name_template: checksums.txt

release:
  disable: true # the packages are left in dist/, so any remote will do

changelog:
  disable: true # CHANGELOG.md is written for users
