version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down the list in docs/architecture.md: each rule names the packages above its own.
    depguard:
      rules:
        api:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/api}]
        mcpserver:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/mcpserver}]
        workspace:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/workspace}]
        trigger:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/trigger}]
        engine:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/engine}]
        nodes:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/nodes}]
        plugins:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/plugins}]
        services:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox}/**"]
          deny:
            - {pkg: github.com/emerald-flow/emerald/internal/llm}
            - {pkg: github.com/emerald-flow/emerald/internal/auth}
            - {pkg: github.com/emerald-flow/emerald/internal/egress}
            - {pkg: github.com/emerald-flow/emerald/internal/skills}
            - {pkg: github.com/emerald-flow/emerald/internal/sandbox}
        store:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/store}]
        journal:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store,journal}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/journal}]
        secrets:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store,journal,secrets}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/secrets}]
        pipeline:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store,journal,secrets,original,pipeline}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/pipeline}]
        catalog:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store,journal,secrets,original,pipeline,catalog}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/catalog}]
        templating:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store,journal,secrets,original,pipeline,catalog,templating}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/templating}]
        value:
          files: ["**/internal/**", "!$test", "!**/internal/{cli,api,mcpserver,workspace,trigger,engine,nodes,plugins,llm,auth,egress,skills,sandbox,store,journal,secrets,original,pipeline,catalog,templating,value}/**"]
          deny: [{pkg: github.com/emerald-flow/emerald/internal/value}]
        public:
          files: ["**/pkg/**", "!$test"]
          list-mode: lax
          allow: [github.com/emerald-flow/emerald/internal/pluginwire]
          deny: [{pkg: github.com/emerald-flow/emerald/internal}]
        contract:
          files: ["**/pkg/pluginapi/**", "!$test"]
          allow: [$gostd]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # Methods that only satisfy a standard or documented interface need no comment.
      - {linters: [revive], text: "exported: exported method"}
formatters:
  enable: [gofmt]
  exclusions:
    paths: [node_modules]
