# Everything that is derived: deep copies and CRDs from api/, and config/ from the chart.

HELM ?= helm
CONTROLLER_GEN ?= go tool -modfile=test/tools/go.mod controller-gen
GENERATED := api/v1alpha1/zz_generated.deepcopy.go charts/webhook/files/crds config/crd config/default

# Prints the chart as plain manifests, less the labels that only Helm should set.
plain_manifests = $(HELM) template headroom charts/webhook --namespace cozy-headroom --no-hooks --set crds.enabled=false \
	| sed -e '/app.kubernetes.io\/managed-by:/d' -e '/app.kubernetes.io\/instance:/d' -e '/^\# Source: /d' -e '/^$$/d'

.PHONY: generate verify-generated
generate: ## Regenerate deep copies, CRDs and config/
	rm -f charts/webhook/files/crds/*.yaml config/crd/*.yaml
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=charts/webhook/files/crds
	cp charts/webhook/files/crds/*.yaml config/crd/
	cd config/crd && { echo '# Written by `make generate`.'; echo 'resources:'; LC_ALL=C ls headroom.*.yaml | sed 's/^/  - /'; } > kustomization.yaml
	manifests=$$($(plain_manifests)) && test -n "$$manifests" && \
		printf '%s\n' '# Written by `make generate` from charts/webhook.' "$$manifests" > config/default/manifests.yaml

verify-generated: ## Fail when `make generate` changes a file
	@before=$$(find $(GENERATED) -type f | sort | xargs cksum) && $(MAKE) --no-print-directory generate && \
		test "$$before" = "$$(find $(GENERATED) -type f | sort | xargs cksum)" || \
		{ echo 'Generated files were stale: run `make generate` and commit the result.' >&2; exit 1; }
