# The rules against the real operators, in namespaces of their own. docs/testing.md has what they need.

OPERATORS := cnpg-operator rabbitmq-operator
OPERATORS_ORDERS ?= 12
OPERATORS_SEED ?= 1

.PHONY: operators
operators: tools $(call need,$(OPERATORS)) ## Compare footprints with what CloudNativePG and RabbitMQ's operator really use
	OPERATORS_ORDERS=$(OPERATORS_ORDERS) OPERATORS_SEED=$(OPERATORS_SEED) go test -vet=off -tags operators -count 1 -timeout 30m -v ./test/operators

$(TOOLS)/bin/cnpg-operator: PACKAGE := github.com/cloudnative-pg/cloudnative-pg/cmd/manager
$(TOOLS)/bin/rabbitmq-operator: PACKAGE := github.com/rabbitmq/cluster-operator/v2
$(addprefix $(TOOLS)/bin/,$(OPERATORS)): test/tools/go.mod
	go build -C test/tools -o $@ $(PACKAGE)
	@touch $@
