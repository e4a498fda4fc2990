version: "2"

run:
  build-tags: [interop, conformance]
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports go only down the pipeline, as docs/architecture.md shows it. Tests may reach up.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          allow: [mcpbus/internal/base]
          deny: &ours [{ pkg: mcpbus/, desc: "imports go only down; see docs/architecture.md" }]
        resolve-and-format:
          files: ["**/internal/resolve/**", "**/internal/format/**", "**/internal/demo/**", "!$test"]
          list-mode: lax
          allow: [mcpbus/internal/base, mcpbus/internal/resolve]
          deny: *ours
        connecting:
          files: ["**/internal/conn/**", "**/internal/auth/**", "!$test"]
          list-mode: lax
          allow: [mcpbus/internal/base, mcpbus/internal/resolve]
          deny: *ours
        observing:
          files: ["**/internal/lock/**", "**/internal/trace/**", "**/internal/watch/**", "!$test"]
          list-mode: lax
          allow: [mcpbus/internal/base, mcpbus/internal/resolve, mcpbus/internal/conn]
          deny: *ours
        calling-and-checking:
          files: ["**/internal/call/**", "**/internal/check/**", "!$test"]
          list-mode: lax
          allow: [mcpbus/internal/base, mcpbus/internal/resolve, mcpbus/internal/format, mcpbus/internal/conn, mcpbus/internal/lock, mcpbus/internal/call]
          deny: *ours
        top:
          files: ["**/internal/serve/**", "**/internal/doctor/**", "**/internal/fuzz/**", "**/internal/lsp/**", "**/internal/suite/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: mcpbus/cmd, desc: "only main and gendocs import cmd" }]
    errcheck:
      exclude-functions:
        # Closing what was only read. A written file's Close is checked.
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        # They return their receiver.
        - (*mcpbus/internal/base/fault.Error).WithHint
        - (*mcpbus/internal/base/fault.Error).PrependHint
        - (*mcpbus/internal/base/fault.Error).AppendHint
    errorlint:
      errorf: false # %v is a choice: it keeps a cause out of errors.Is
    gocritic:
      disabled-checks: [appendAssign, argOrder] # they guess at intent
    modernize:
      disable: [stringsbuilder] # a builder for three words is noise
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T" }]
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer ([\w.]+\.Close|os\.Remove(All)?)\('
      # Each method of a chain returns its receiver, also the one that happens to come last.
      - linters: [unparam]
        path: bench/contender\.go
      # A test server that can't write fails the test through its client.
      - linters: [errcheck]
        path: '_test\.go$'
        text: 'fmt\.Fprint'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mcpbus]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
