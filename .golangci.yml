version: "2"
run:
  build-tags: [e2e, chaos, bench, node, operators]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, funlen, gocognit, misspell, nilerr, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    depguard:
      # Imports point down the layers of docs/architecture.md, or along one. Tests may reach anywhere.
      rules:
        from-questions-down:
          files: ["**/internal/preflight/**", "**/internal/diagnose/**", "**/internal/policy/**", "**/internal/application/**", "**/internal/capacity/**", "**/internal/validate/**", "**/internal/footprint/**", "**/internal/render/**", "**/internal/cluster/**", "**/internal/ownership/**", "**/internal/finding/**", "**/internal/manifest/**", "**/internal/quantity/**", "**/internal/values/**", "**/internal/reason/**", "**/internal/text/**", "**/internal/version/**", "**/internal/expression/**", "**/internal/terminal/**", "**/internal/panics/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/admission, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/controller, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/metrics, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/cli, desc: it is a higher layer}
        from-orders-down:
          files: ["**/internal/policy/**", "**/internal/application/**", "**/internal/capacity/**", "**/internal/validate/**", "**/internal/footprint/**", "**/internal/render/**", "**/internal/cluster/**", "**/internal/ownership/**", "**/internal/finding/**", "**/internal/manifest/**", "**/internal/quantity/**", "**/internal/values/**", "**/internal/reason/**", "**/internal/text/**", "**/internal/version/**", "**/internal/expression/**", "**/internal/terminal/**", "**/internal/panics/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/preflight, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/diagnose, desc: it is a higher layer}
        from-checks-down:
          files: ["**/internal/capacity/**", "**/internal/validate/**", "**/internal/footprint/**", "**/internal/render/**", "**/internal/cluster/**", "**/internal/ownership/**", "**/internal/finding/**", "**/internal/manifest/**", "**/internal/quantity/**", "**/internal/values/**", "**/internal/reason/**", "**/internal/text/**", "**/internal/version/**", "**/internal/expression/**", "**/internal/terminal/**", "**/internal/panics/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/policy, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/application, desc: it is a higher layer}
        from-render-down:
          files: ["**/internal/render/**", "**/internal/cluster/**", "**/internal/ownership/**", "**/internal/finding/**", "**/internal/manifest/**", "**/internal/quantity/**", "**/internal/values/**", "**/internal/reason/**", "**/internal/text/**", "**/internal/version/**", "**/internal/expression/**", "**/internal/terminal/**", "**/internal/panics/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/capacity, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/validate, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/footprint, desc: it is a higher layer}
        from-view-down:
          files: ["**/internal/cluster/**", "**/internal/ownership/**", "**/internal/finding/**", "**/internal/manifest/**", "**/internal/quantity/**", "**/internal/values/**", "**/internal/reason/**", "**/internal/text/**", "**/internal/version/**", "**/internal/expression/**", "**/internal/terminal/**", "**/internal/panics/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/render, desc: it is a higher layer}
        from-basics-down:
          files: ["**/internal/finding/**", "**/internal/manifest/**", "**/internal/quantity/**", "**/internal/values/**", "**/internal/reason/**", "**/internal/text/**", "**/internal/version/**", "**/internal/expression/**", "**/internal/terminal/**", "**/internal/panics/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/cluster, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/ownership, desc: it is a higher layer}
        server:
          files: ["**/internal/admission/**", "**/internal/controller/**", "**/internal/metrics/**", "**/cmd/webhook/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/cli, desc: only the plugin imports it}
        plugin:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/admission, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/controller, desc: it is a higher layer}
            - {pkg: github.com/headroom-k8s/headroom/internal/metrics, desc: it is a higher layer}
        preflight:
          files: ["**/internal/preflight/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/diagnose, desc: the two questions stay apart}
        diagnose:
          files: ["**/internal/diagnose/**", "!$test"]
          deny:
            - {pkg: github.com/headroom-k8s/headroom/internal/preflight, desc: the two questions stay apart}
        no-client:
          files: ["**/internal/capacity/**", "**/internal/validate/**", "**/internal/footprint/**", "**/internal/ownership/**", "**/internal/finding/**", "**/internal/policy/**", "**/internal/cluster/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: this package has no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: this package has no client}
            - {pkg: github.com/headroom-k8s/headroom/internal/cluster/live, desc: this package has no client}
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
