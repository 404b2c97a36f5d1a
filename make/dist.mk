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

release_build = CGO_ENABLED=0 GOOS=$(*D) GOARCH=$(*F) go build -trimpath \
	-ldflags '-s -w -X github.com/headroom-k8s/headroom/internal/version.release=$(VERSION)' -o bin/release/$*/

.PHONY: dist dist-test always
dist: $(addprefix dist-plugin/,$(sort $(PLUGIN_PLATFORMS) $(IMAGE_PLATFORMS))) $(addprefix dist-server/,$(IMAGE_PLATFORMS)) ## Build a release into dist/
	rm -f $(DIST)/kubectl-headroom_* $(DIST)/headroom-*
	$(HELM) package charts/webhook --version $(VERSION:v%=%) --app-version $(VERSION) --destination $(DIST)
	go run ./hack/dist -version $(VERSION) -binaries bin/release -out $(DIST) -download-url '$(DOWNLOAD_URL)' \
		-plugin-platforms '$(PLUGIN_PLATFORMS)' -image-platforms '$(IMAGE_PLATFORMS)'

dist: $(call need,helm)

dist-test: tools ## Try the release in dist/ on a local control plane, and in a browser
	HEADROOM_DIST=$(abspath $(DIST)) go test -vet=off -tags e2e -count 1 -run TestUnpackedRelease -v ./hack/dist

dist-plugin/%: always
	$(release_build) ./cmd/kubectl-headroom

dist-server/%: always
	$(release_build) ./cmd/webhook
