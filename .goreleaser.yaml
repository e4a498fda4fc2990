version: 2
project_name: mcpbus

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files: [README.md, docs, completions, schemas]

nfpms:
  - formats: [deb]
    maintainer: The mcpbus authors
    description: Scriptable stages for the Model Context Protocol
    section: devel
    contents:
      - { src: docs/man/*.1, dst: /usr/share/man/man1/ }
      - { src: docs/*.md, dst: /usr/share/doc/mcpbus/ }
      - { src: schemas/*.json, dst: /usr/share/mcpbus/schemas/ }
      - { src: completions/mcpbus.bash, dst: /usr/share/bash-completion/completions/mcpbus }
      - { src: completions/_mcpbus, dst: /usr/share/zsh/vendor-completions/_mcpbus }
      - { src: completions/mcpbus.fish, dst: /usr/share/fish/vendor_completions.d/mcpbus.fish }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incminor .Version }}-dev"

changelog:
  disable: true

release:
  disable: true
