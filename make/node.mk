# Tests on a real kubelet, in namespaces of their own. docs/testing.md has what they need.

NODE_PROGRAMS := kubelet kube-proxy runc containerd containerd-shim-runc-v2 busybox cni-bridge cni-host-local cni-loopback

.PHONY: node-tools node-test
node-tools: tools $(call need,crane $(NODE_PROGRAMS))

node-test: node-tools ## Cause faults on a real node, and check each cause that Headroom gives
	go test -vet=off -tags node -count 1 -timeout 20m -v $(TESTFLAGS) ./test/node

$(addprefix $(TOOLS)/bin/,$(NODE_PROGRAMS)): $(TOOLS)/node.installed ;
