.DEFAULT_GOAL := help
SHELL := bash

TOOLS := $(CURDIR)/.tools
# KUBEBUILDER_ASSETS is a list of directories like PATH. Their programs are used in place of the pinned ones.
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(TOOLS)/bin:$(PATH)
CONTROLLER_GEN := controller-gen

# $(call need,PROGRAMS) is the files to make for those programs that KUBEBUILDER_ASSETS lacks.
need = $(foreach program,$(1),$(if $(wildcard $(addsuffix /$(program),$(subst :, ,$(KUBEBUILDER_ASSETS)))),,$(TOOLS)/bin/$(program)))

DOWNLOADED := kube-apiserver kube-controller-manager kube-scheduler kubectl etcd helm kustomize
BUILD_TAGS := e2e,chaos,bench,node,operators
# The packages that share memory between goroutines.
CONCURRENT := $(addprefix ./internal/,admission cluster/... controller expression preflight render/...)
TRIALS := fixes flux node-diagnoses report-checks report-diagnoses validity verdicts
CASES := $(wildcard ../shared/data/cases/*.jsonl $(TRIALS:%=../shared/data/trials/%.jsonl))

.PHONY: help build tools lint test unit e2e race chaos score demo demo-plan sandbox sandbox-command clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the server and the plugin into bin/
	go build -o bin/ ./cmd/...

tools: $(call need,$(DOWNLOADED) helm-controller cainjector) ## Get the sandbox's programs into .tools/

# Cached findings hold absolute paths, so a cache shared with another checkout loses their nolint comments.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache
lint: $(call need,golangci-lint) ## Run go vet and golangci-lint on both modules
	go vet -tags $(BUILD_TAGS) ./...
	golangci-lint run ./...
	cd test/tools && golangci-lint run ./...

test: unit e2e ## Run the unit and the end-to-end tests

# `make lint` runs all of vet; the part that `go test` runs would analyse every dependency again.
unit: $(call need,helm kustomize) ## Run the tests that need no cluster
	go test -vet=off ./...

# One package at a time, since each starts a control plane.
e2e: tools ## Run the tests that need the sandbox
	go test -vet=off -tags e2e -p 1 -count 1 -timeout 20m $(TESTFLAGS) \
		$$(grep -rlE --include '*_test.go' '^//go:build .*e2e' cmd internal test | xargs -n 1 dirname | sort -u | sed 's|^|./|')

race: ## Run the concurrent packages' tests under the race detector
	go test -vet=off -race $(CONCURRENT)

chaos: tools ## Break things under a stream of orders
	go test -vet=off -tags chaos -count 1 -timeout 30m -v $(TESTFLAGS) ./test/chaos

score: build ## Run the case files in ../shared through the plugin
	$(if $(CASES),../shared/score-cases bin/kubectl-headroom $(CASES),@echo 'Skipped: there are no case files in ../shared/data/cases.')

demo: demo-plan tools sandbox-command ## Show refusals and an admission on a local control plane
	@bin/sandbox/sandbox -demo

demo-plan:
	@echo 'The demo runs a real control plane on loopback. Its first run downloads Kubernetes and compiles helm-controller,'
	@echo 'which takes about ten minutes. For a first look without a cluster: go run ./examples/tour'

sandbox: tools sandbox-command ## Keep a local control plane with Headroom up until Ctrl-C
	@bin/sandbox/sandbox $(SANDBOXFLAGS)

# `go run` would report Ctrl-C as a failure.
sandbox-command:
	@echo 'Compiling the sandbox...'
	@go build -buildvcs=false -o bin/sandbox/ ./test/sandbox/cmd/sandbox

clean: ## Remove what make built or downloaded
	rm -rf bin dist $(TOOLS)

$(TOOLS)/%.installed: test/tools/install.sh
	@echo 'Downloading the $* programs into .tools/...'
	@test/tools/install.sh $(TOOLS) $*
	@touch $@

$(addprefix $(TOOLS)/bin/,$(DOWNLOADED)): $(TOOLS)/sandbox.installed ;
$(TOOLS)/bin/golangci-lint: $(TOOLS)/lint.installed ;

$(TOOLS)/bin/helm-controller: PACKAGE := github.com/fluxcd/helm-controller
$(TOOLS)/bin/controller-gen: PACKAGE := sigs.k8s.io/controller-tools/cmd/controller-gen
$(TOOLS)/bin/cainjector: PACKAGE := ./cainjector
$(TOOLS)/bin/cainjector: test/tools/cainjector/main.go
$(addprefix $(TOOLS)/bin/,helm-controller controller-gen cainjector): test/tools/go.mod
	@echo 'Compiling $(@F), once...'
	@go build -C test/tools -o $@ $(PACKAGE)
	@touch $@

generate verify-generated: $(call need,helm controller-gen)

include $(wildcard make/*.mk)
