version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, nolintlint]
  settings:
    misspell:
      ignore-rules: [analyse]
    errcheck:
      # Writes to a terminal or a buffered writer report their error later, or to no one.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      # Converting a product to its own type stops Go from fusing it with a sum.
      - {path: internal/compiler/philox/random\.go, linters: [unconvert]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
