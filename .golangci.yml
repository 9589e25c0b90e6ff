version: "2"
run:
  tests: true
  # No limit: CI gives the linter only the time that the tests leave, so it runs for as long as they do.
  timeout: 0s
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - funlen
    - gochecknoglobals
    - gochecknoinits
    - gocognit
    - gocritic
    - lll
    - misspell
    - nakedret
    - nestif
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    funlen:
      lines: 80
      statements: 50
    gocognit:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets:
      - std-error-handling
    rules:
      # A table of cases is long because it is complete, and splitting it would hide that.
      - path: _test\.go
        linters: [funlen]
      # A marker or a link cannot be wrapped.
      - source: '^\s*// (\+kubebuilder|https://)'
        linters: [lll]
formatters:
  enable:
    - gofmt
    - goimports
    - golines
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
    goimports:
      local-prefixes:
        - refit.dev
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
