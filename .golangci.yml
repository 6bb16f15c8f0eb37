version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, nolintlint, predeclared, revive, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Printing goes through buffered writers, whose errors stick and are checked at the end.
      - linters: [errcheck]
        text: fmt\.Fprint
  settings:
    depguard:
      # Imports run downward: cmd, pipelines, the stage folders and store, the leaves, table.
      rules:
        parquet:
          files: ["!**/internal/store/**"]
          deny:
            - {pkg: github.com/apache/arrow, desc: only internal/store imports Parquet libraries}
            - {pkg: github.com/xitongsys, desc: only internal/store imports Parquet libraries}
        table:
          files: ["**/table/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        below-pipelines:
          files: ["**/ingest/**", "**/transform/**", "**/models/**", "**/emit/**", "**/internal/**", "!**/internal/bench/**", "!$test"]
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines, desc: imports run downward}
            - {pkg: github.com/pongfit/pongfit/internal/store, desc: stages open no files}
        ingest:
          files: ["**/transform/**", "**/models/**", "**/emit/**", "**/internal/**", "!**/internal/bench/**", "!$test"]
          deny: [{pkg: github.com/pongfit/pongfit/ingest, desc: no stage folder imports another}]
        transform:
          files: ["**/ingest/**", "**/models/**", "**/emit/**", "**/internal/**", "!**/internal/bench/**", "!$test"]
          deny: [{pkg: github.com/pongfit/pongfit/transform, desc: no stage folder imports another}]
        models:
          files: ["**/ingest/**", "**/transform/**", "**/internal/**", "!**/internal/bench/**", "!**/internal/hierarchy/**", "!$test"]
          deny: [{pkg: github.com/pongfit/pongfit/models, desc: of the stage folders only emit may use models}]
        emit:
          files: ["**/ingest/**", "**/transform/**", "**/models/**", "**/internal/**", "!**/internal/bench/**", "!$test"]
          deny: [{pkg: github.com/pongfit/pongfit/emit, desc: no stage folder imports another}]
        cgo:
          files: ["!**/internal/mpi/**"]
          deny: [{pkg: C$, desc: only internal/mpi uses cgo}]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
