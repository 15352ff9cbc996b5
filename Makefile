# make test needs Go, Node.js 20.19 or later, and a C compiler for the race detector.

BIN := $(CURDIR)/bin/emerald
CACHE := $(CURDIR)/.cache
LINT_VERSION := 2.12.2
LINT := $(CACHE)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
PACKAGES := web/node_modules/.package-lock.json testdata/mcp/node_modules/.package-lock.json testdata/wasm/node_modules/.package-lock.json

# Property tests draw the same cases each time, unless RAPID_SEED says otherwise.
export RAPID_SEED ?= 1
# Only the race detector needs cgo, and one setting lets all else share its build cache.
export CGO_ENABLED := 0

.PHONY: build test test-go test-web browser lint generate fresh bench

build:
	go build -o $(BIN) ./cmd/emerald

test: test-go test-web

# Tests that build programs cannot be cached, and vet is part of make lint.
test-go: $(PACKAGES)
	CGO_ENABLED=1 go test -race -count=1 -vet=off ./...

test-web: build browser $(PACKAGES)
	npm --prefix web test
	EMERALD_BIN=$(BIN) npm --prefix web run e2e

browser:
	@.ci/browser

%/node_modules/.package-lock.json: %/package-lock.json
	@command -v npm >/dev/null || { echo "npm is missing: install Node.js 20.19 or later"; exit 1; }
	npm --prefix $* ci --no-audit --no-fund

# All scripts outside the editor, but for AssemblyScript, which Biome cannot parse.
SCRIPTS = $(shell git ls-files '*.js' '*.mjs' '*.ts' ':!web' ':!*/assembly/*' ':!*/wasm/*')
lint: $(LINT) $(PACKAGES)
	$(LINT) run
	npm --prefix web run lint
	npm --prefix web run typecheck
	web/node_modules/.bin/biome check --error-on-warnings --config-path=web/biome.json $(SCRIPTS)

# The prebuilt linter saves minutes; without micromamba it is built from source.
$(LINT):
	micromamba create -q -y -p $(dir $(@D)) -c conda-forge golangci-lint=$(LINT_VERSION) 2>/dev/null || \
		GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

# Rewrites all that is generated and committed.
GENERATED := web/dist web/src/api docs/nodes.md
generate: $(PACKAGES)
	go run ./internal/nodes/reference > docs/nodes.md
	npm --prefix web run generate
	npm --prefix web run build

fresh: generate
	@test -z "$$(git status --porcelain -- $(GENERATED))" || \
		{ git status --short -- $(GENERATED); echo "Generated files are stale: run make generate, and commit them."; exit 1; }

# Node-RED needs Node.js 22.9 or later, which comes from conda-forge unless BENCH_NODE names one.
BENCH_NODE ?= $(CACHE)/bench/node/bin/node
$(CACHE)/bench/node/bin/node:
	micromamba create -q -y -p $(CACHE)/bench/node -c conda-forge nodejs=24

$(CACHE)/bench/nodered/node_modules: bench/server/nodered/package.json
	mkdir -p $(@D) && cp $< $(@D)
	npm --prefix $(@D) install --ignore-scripts --omit=dev --no-audit --no-fund && touch $@

bench: build browser $(PACKAGES) $(BENCH_NODE) $(CACHE)/bench/nodered/node_modules
	go run ./bench/server -emerald $(BIN) -node $(BENCH_NODE)
	go run ./bench/agent $(BIN)
	go run ./bench/plugins
	EMERALD_BIN=$(BIN) npm --prefix web run bench
