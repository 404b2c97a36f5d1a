DIFFERENTIAL_CASES ?= 540
DIFFERENTIAL_SEED ?= 1

.PHONY: differential
differential: tools ## Compare verdicts with a real control plane on hundreds of random orders
	go test -vet=off -tags e2e -count 1 -timeout 60m -v ./test/differential -cases $(DIFFERENTIAL_CASES) -seed $(DIFFERENTIAL_SEED)
