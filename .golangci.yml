version: "2"
run:
  build-tags: [e2e, chaos, bench]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, funlen, gocognit, misspell, nilerr, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    funlen: {lines: 80, statements: 60}
    gocognit: {min-complexity: 30}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [funlen]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/headroom-k8s/headroom]
