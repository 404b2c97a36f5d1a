# The release: plugin archives, a krew manifest, the chart, an OCI image archive and checksums.

HELM ?= helm
DIST ?= dist
PLUGIN_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
IMAGE_PLATFORMS ?= $(filter linux/%,$(PLUGIN_PLATFORMS))
# Where the archives will be served from, for the krew manifest.
DOWNLOAD_URL ?=
# The commit's tag, else a pre-release of the chart's version.
VERSION ?= $(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null || \
	echo "$$(sed -n 's/^appVersion: //p' charts/webhook/Chart.yaml)-dev.g$$(git rev-parse --short HEAD 2>/dev/null)")
# The commit of the last release, which dist-test upgrades from.
PREVIOUS ?= 1cbbc77

chart_archive = headroom-$(VERSION:v%=%).tgz
image_archive = $(if $(IMAGE_PLATFORMS),headroom-image_$(VERSION).oci.tar)
# $(call with_targets,VARIABLE) is the sed command that gives goreleaser a variable's platforms.
with_targets = -e 's|\[.*\] \# $(1)$$|[$(addsuffix $(comma),$(subst /,_,$($(1))))]|'
comma := ,
previous_dist = bin/previous/$(PREVIOUS)/dist

.PHONY: dist dist-test workflows
dist: $(call need,helm goreleaser crane) ## Build a release into dist/
	@# A version must suit Helm, krew and an image tag at once, which rules out build metadata.
	@[[ '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ ]] || \
		{ echo 'version "$(VERSION)" is not like v1.2.3 or v1.2.3-rc.1' >&2; exit 1; }
	sed $(call with_targets,PLUGIN_PLATFORMS) $(call with_targets,IMAGE_PLATFORMS) .goreleaser.yaml | \
		VERSION='$(VERSION)' DOWNLOAD_URL='$(DOWNLOAD_URL)' IMAGE_PLATFORMS='$(IMAGE_PLATFORMS)' \
		goreleaser release --config - --snapshot --clean --parallelism 1 --timeout 2h
	mkdir -p $(DIST) && rm -f $(DIST)/kubectl-headroom_* $(DIST)/headroom-*
	cp bin/release/kubectl-headroom_* bin/release/checksums.txt bin/release/krew/headroom.yaml $(DIST)
	$(HELM) package charts/webhook --version $(VERSION:v%=%) --app-version $(VERSION) --destination $(DIST)
	$(if $(image_archive),hack/image.sh bin/release $(VERSION) $(DIST)/$(image_archive) $(IMAGE_PLATFORMS))
	cd $(DIST) && sha256sum headroom.yaml $(chart_archive) $(image_archive) >>checksums.txt

dist-test: node-tools $(call need,cert-manager) $(previous_dist)/checksums.txt ## Install, upgrade to and roll back the release in dist/ on a real node
	HEADROOM_DIST=$(abspath $(DIST)) HEADROOM_PREVIOUS_DIST=$(abspath $(previous_dist)) \
		go test -vet=off -tags node -count 1 -timeout 30m -v $(TESTFLAGS) ./test/dist

$(previous_dist)/checksums.txt:
	mkdir -p $(@D) && git archive $(PREVIOUS) | tar --extract --directory $(dir $(@D))
	KUBEBUILDER_ASSETS="$$PATH" $(MAKE) -C $(dir $(@D)) dist DIST=dist VERSION=v0.0.0-previous PLUGIN_PLATFORMS=linux/$$(go env GOHOSTARCH)

workflows: $(call need,actionlint) ## Check the GitHub workflows
	actionlint

$(addprefix $(TOOLS)/bin/,goreleaser crane actionlint): $(TOOLS)/release.installed ;

$(TOOLS)/bin/cert-manager: test/tools/go.mod test/tools/cert-manager/main.go
	go build -C test/tools -o $@ ./cert-manager
