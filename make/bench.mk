# Benchmarks, as ratios within one run. docs/performance.md has the method.

.PHONY: bench
bench: $(call need,helm opa) ## Measure speed and memory beside helm, OPA and a stock informer
	go test -vet=off -tags bench -count 1 -timeout 20m -v $(TESTFLAGS) ./test/bench

$(TOOLS)/bin/opa: $(TOOLS)/bench.installed ;
