version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    lll:
      line-length: 120
    # Imports run one way; docs/architecture.md has the layers. A pkg is a prefix, unless it ends in $.
    depguard:
      rules:
        front-ends:
          list-mode: lax
          files: ["${base-path}/cmd/**", "${base-path}/tui/**", "!$test"]
          deny:
            - {pkg: nbscout/store$, desc: &front-ends "a front end gets its answers from service"}
            - {pkg: nbscout/store/clones, desc: *front-ends}
            - {pkg: nbscout/store/xref, desc: *front-ends}
            - {pkg: nbscout/store/match, desc: *front-ends}
            - {pkg: nbscout/home, desc: *front-ends}
            - {pkg: nbscout/crawl, desc: *front-ends}
            - {pkg: nbscout/simhash, desc: *front-ends}
            - {pkg: nbscout/analysis/secrets, desc: *front-ends}
        widgets:
          list-mode: lax
          files: ["${base-path}/tui/widget/**", "!$test"]
          deny:
            - {pkg: nbscout/tui$, desc: &widgets "a widget has no access to the app"}
            - {pkg: nbscout/service, desc: *widgets}
        renderer:
          list-mode: lax
          files: ["${base-path}/tui/render/**", "!$test"]
          deny:
            - {pkg: nbscout/tui$, desc: &renderer "render is below the app and its widgets"}
            - {pkg: nbscout/tui/widget, desc: *renderer}
        service:
          list-mode: lax
          files: ["${base-path}/service/**", "!$test"]
          deny:
            - {pkg: nbscout/tui, desc: "service is below the front ends"}
        engines:
          list-mode: lax
          files: ["${base-path}/home/**", "${base-path}/crawl/**", "${base-path}/run/**", "${base-path}/store/**", "!$test"]
          deny:
            - {pkg: nbscout/tui, desc: &engines "this package is below service"}
            - {pkg: nbscout/service, desc: *engines}
        home:
          list-mode: lax
          files: ["${base-path}/home/*.go", "!$test"]
          deny:
            - {pkg: nbscout/crawl, desc: &home "home has only directories, the config and the history"}
            - {pkg: nbscout/run, desc: *home}
            - {pkg: nbscout/store, desc: *home}
        sync-and-run:
          list-mode: lax
          files: ["${base-path}/crawl/**", "${base-path}/run/*.go", "!$test"]
          deny:
            - {pkg: nbscout/home, desc: "service passes the settings that an engine needs"}
        store:
          list-mode: lax
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - {pkg: nbscout/home, desc: &store "store is below the engines"}
            - {pkg: nbscout/crawl, desc: *store}
            - {pkg: nbscout/run, desc: *store}
        store-core:
          list-mode: lax
          files: ["${base-path}/store/*.go", "${base-path}/store/internal/**", "!$test"]
          deny:
            - {pkg: nbscout/store/clones, desc: &store-core "store knows a derived index only as a DerivedIndex"}
            - {pkg: nbscout/store/xref, desc: *store-core}
        analysis:
          list-mode: lax
          files: ["${base-path}/analysis/**", "${base-path}/simhash/**", "${base-path}/notebook/**", "!$test"]
          deny:
            - {pkg: nbscout/tui, desc: &analysis "this package is below store"}
            - {pkg: nbscout/service, desc: *analysis}
            - {pkg: nbscout/home, desc: *analysis}
            - {pkg: nbscout/crawl, desc: *analysis}
            - {pkg: nbscout/run, desc: *analysis}
            - {pkg: nbscout/store, desc: *analysis}
        model:
          list-mode: lax
          files: ["${base-path}/notebook/**", "!$test"]
          deny:
            - {pkg: nbscout/analysis, desc: &model "notebook is the lowest layer"}
            - {pkg: nbscout/simhash, desc: *model}
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [nbscout]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
