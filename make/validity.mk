VALIDITY_CASES ?= 2000
VALIDITY_SEED ?= 1

.PHONY: validity
validity: tools ## Compare verdicts with a real API server's dry run on mutated objects
	go test -vet=off -tags e2e -count 1 -timeout 30m -v ./test/validity -cases $(VALIDITY_CASES) -seed $(VALIDITY_SEED)
