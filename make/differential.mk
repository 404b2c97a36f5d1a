DIFFERENTIAL_CASES ?= 540
DIFFERENTIAL_STEPS ?= 1000
DIFFERENTIAL_SEED ?= 1

.PHONY: differential
differential: tools ## Compare verdicts with a real control plane on random orders, and on sequences through Flux
	go test -vet=off -tags e2e -count 1 -timeout 60m -v ./test/differential -cases $(DIFFERENTIAL_CASES) -steps $(DIFFERENTIAL_STEPS) -seed $(DIFFERENTIAL_SEED)
