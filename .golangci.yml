version: "2"
run:
  relative-path-mode: gomod
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, lll, nolintlint, predeclared, revive, unconvert, unparam, wastedassign]
  settings:
    lll:
      line-length: 120
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard: {rules: "${base-path}/internal/lint/rules.go", failOn: all}
    depguard:
      # Imports run downward: cmd, pipelines, the stage folders and store, the leaves, table.
      # A file's pattern starts with ${base-path}, so that it matches one folder, wherever the checkout lies.
      rules:
        parquet:
          files: ["!${base-path}/internal/store/**"]
          deny:
            - {pkg: github.com/apache/arrow, desc: only internal/store imports Parquet libraries}
            - {pkg: github.com/xitongsys, desc: only internal/store imports Parquet libraries}
        cgo:
          files: ["!${base-path}/internal/mpi/**"]
          deny: [{pkg: C$, desc: only internal/mpi uses cgo}]
        table:
          files: ["${base-path}/table/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        below-pipelines:
          files: ["${base-path}/{ingest,transform,models,emit,internal}/**", "!${base-path}/internal/bench/**", "!$test"]
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines, desc: imports run downward}
            - {pkg: github.com/pongfit/pongfit/internal/store, desc: stages open no files}
        # internal/options defines the stages' options for flags and recipes, so it stands above the stages.
        # internal/hierarchy fits models to classes of pairs, so it stands above models.
        leaves:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{bench,hierarchy,options}/**", "!$test"]
          deny:
            - &ingest {pkg: github.com/pongfit/pongfit/ingest, desc: only the layers above the stages may use it}
            - &transform {pkg: github.com/pongfit/pongfit/transform, desc: only the layers above the stages may use it}
            - &models {pkg: github.com/pongfit/pongfit/models, desc: of the stages only emit may use it}
            - &emit {pkg: github.com/pongfit/pongfit/emit, desc: only the layers above the stages may use it}
            - &options {pkg: github.com/pongfit/pongfit/internal/options, desc: it stands above the stages}
        hierarchy:
          files: ["${base-path}/internal/hierarchy/**", "!$test"]
          deny: [*ingest, *transform, *emit, *options]
        ingest:
          files: ["${base-path}/ingest/**", "!$test"]
          deny: [*transform, *models, *emit, *options]
        transform:
          files: ["${base-path}/transform/**", "!$test"]
          deny: [*ingest, *models, *emit, *options]
        models:
          files: ["${base-path}/models/**", "!$test"]
          deny: [*ingest, *transform, *emit, *options]
        emit:
          files: ["${base-path}/emit/**", "!$test"]
          deny: [*ingest, *transform, *options]

        # pipelines/internal is in layers. From the top: nightly and setup; forecast and measure; output; verdicts and
        # runfolder; derive; series; input; notice, parallel, datadir, recipe and slurm.
        # Each rule keeps one from those below.
        below-nightly:
          files:
            - "${base-path}/pipelines/internal/**"
            - "!${base-path}/pipelines/internal/{nightly,setup}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/nightly, desc: imports run downward}
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/setup, desc: imports run downward}
        below-forecast:
          files:
            - "${base-path}/pipelines/internal/**"
            - "!${base-path}/pipelines/internal/{nightly,setup,forecast,measure}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/forecast, desc: imports run downward}
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/measure, desc: imports run downward}
        below-output:
          files:
            - "${base-path}/pipelines/internal/**"
            - "!${base-path}/pipelines/internal/{nightly,setup,forecast,measure,output}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/output, desc: imports run downward}
        below-verdicts:
          files:
            - "${base-path}/pipelines/internal/**"
            - "!${base-path}/pipelines/internal/{nightly,setup,forecast,measure,output,verdicts,runfolder}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/verdicts, desc: imports run downward}
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/runfolder, desc: imports run downward}
        below-derive:
          files:
            - "${base-path}/pipelines/internal/{series,input,notice,parallel,datadir,recipe,slurm}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/derive, desc: imports run downward}
        below-series:
          files:
            - "${base-path}/pipelines/internal/{input,notice,parallel,datadir,recipe,slurm}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/series, desc: imports run downward}
        below-input:
          files:
            - "${base-path}/pipelines/internal/{notice,parallel,datadir,recipe,slurm}/**"
            - "!$test"
          deny:
            - {pkg: github.com/pongfit/pongfit/pipelines/internal/input, desc: imports run downward}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Printing goes through buffered writers, whose errors stick and are checked at the end.
      - linters: [errcheck]
        text: fmt\.Fprint
      # The exempt files have lines from before the rules of plain code. Take a file off when it is clean; add none.
      # scripts/lint holds their changed lines to the rules, and needs this entry to be the last.
      - linters: [gocritic, lll]
        text: "^ruleguard: |characters long"
        path: "^(\
          cmd/pongfit/(bsp_test|check_test|collect_test|console|distribution_test|doctor|emit_test|eval|\
            faults_test|hierarchy_test|histogram|import_test|init|main|parquet_test|plogp_test|predict|\
            predict_test|print|print_models|promises_test|run|run_test|show|show_histograms|version)|\
          emit/(c|choose|distribution|dot|factors|gnuplot|gnuplot_plogp|loggopsim|network|plogp|prediction|\
            simgrid)|\
          emit/report/(curves|pairs)|\
          ingest/(formats_test|ingest_test)|\
          ingest/synth/(synth)|\
          internal/bench/(bsp|fit|goal|import|main|night|oneway|pingpong|plogp|predict|tools)|\
          internal/boost/(boost_test|read)|\
          internal/lang/(actions|expr|lang_test|lex|parse|program)|\
          internal/launch/(launch)|\
          internal/plogp/(plogp)|\
          internal/schema/(order_test|pair)|\
          internal/stats/(stats_test)|\
          internal/store/(chunk_read|chunk_write|content|hybrid|manifest|models|open|run|samples_read|\
            samples_write|store_test|write)|\
          internal/testkit/(browser|launch|process|spy)|\
          internal/topology/(infer|infer_test|slurm|slurm_test|tree)|\
          internal/units/(units|units_test)|\
          models/(bsp|bsp_test|classic|curve|formula|loggp|modes|piecewise_test|plogp|plogp_test|pool|\
            shape_test|split)|\
          models/predict/(algorithms|bsp|class|events|fabric|goal|goal_read|kernel|loggp|machine|match|predict|\
            predict_test|program|sampled|sequence|trace|trials)|\
          pipelines/(example_test)|\
          table/(histogram|key)|\
          transform/(histogram|histogram_test|transform_test)\
          )[.]go$"
