LINT_VERSION := v2.16.0
TOOL_DIRECTORY := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nbscout-ci/$(LINT_VERSION)
LINT := $(TOOL_DIRECTORY)/golangci-lint

.PHONY: build test lint bench

build:
	CGO_ENABLED=0 go build -trimpath -o nbscout ./cmd/nbscout

# The race detector needs a C compiler.
test:
	go test ./...
	go test -race -short ./...

lint: $(LINT)
	"$(LINT)" run ./... && go vet ./...
	cd bench && "$(LINT)" run ./... && go vet ./...

$(LINT):
	GOBIN="$(TOOL_DIRECTORY)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Compares nbscout with its peers on the notebooks in CORPUS. docs/performance.md lists the values for BENCH_FLAGS.
bench:
	$(if $(CORPUS),,$(error CORPUS is not set: run "make bench CORPUS=DIRECTORY"))
	cd bench && go run . $(BENCH_FLAGS) "$(abspath $(CORPUS))"
