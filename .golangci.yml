version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    depguard:
      # The layers of docs/architecture.md. Each rule keeps one layer out of all those before it.
      rules:
        pg:
          files: ["${base-path}/internal/base/**", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/internal/pg/
        formats:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg}/**", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/checksum
            - pkg: github.com/tamsim/tamsim/slot
            - pkg: github.com/tamsim/tamsim/wal
            - pkg: github.com/tamsim/tamsim/tam$
            - pkg: github.com/tamsim/tamsim/copy
            - pkg: github.com/tamsim/tamsim/heap/page
        storage:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page}/**", "${base-path}/tam/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/internal/storage
        methods:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page,internal/storage,tam/bufmgr}/**", "${base-path}/tam/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/heap$
            - pkg: github.com/tamsim/tamsim/tam/lsm
            - pkg: github.com/tamsim/tamsim/internal/btree
        sql:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page,internal/storage,tam/bufmgr,tam/lsm,internal/rmgr,internal/btree}/**", "${base-path}/tam/*.go", "${base-path}/heap/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/internal/sql
        engine:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page,internal/storage,tam/bufmgr,tam/lsm,internal/rmgr,internal/btree,internal/sql}/**", "${base-path}/tam/*.go", "${base-path}/heap/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/internal/engine
        root:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page,internal/storage,tam/bufmgr,tam/lsm,internal/rmgr,internal/btree,internal/sql,internal/engine}/**", "${base-path}/tam/*.go", "${base-path}/heap/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim$
            - pkg: github.com/tamsim/tamsim/tam/tamtest
        tools:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page,internal/storage,tam/bufmgr,tam/lsm,tam/tamtest,internal/rmgr,internal/btree,internal/sql,internal/engine}/**", "${base-path}/tam/*.go", "${base-path}/heap/*.go", "${base-path}/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/internal/tools
        commands:
          files: ["${base-path}/{tam/vfs,internal/base,internal/pg,checksum,slot,internal/tuplestore,wal,copy,heap/page,internal/storage,tam/bufmgr,tam/lsm,tam/tamtest,internal/rmgr,internal/btree,internal/sql,internal/engine,internal/tools}/**", "${base-path}/tam/*.go", "${base-path}/heap/*.go", "${base-path}/*.go", "!$test"]
          deny:
            - pkg: github.com/tamsim/tamsim/cmd
            - pkg: github.com/tamsim/tamsim/internal/testing
    errcheck:
      # Text for a person: a failed write has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
