#!/usr/bin/env bash
# Installs pinned programs into DIR/bin: from conda-forge where micromamba is present, else from
# their makers' releases, checked against the checksums that the makers publish.
#
# usage: install.sh DIR sandbox|node|lint|bench|release
set -euo pipefail

kubernetes=1.34.3 etcd=3.4.16 helm=4.2.0 kustomize=5.8.1 golangci_lint=2.12.2 opa=1.17.0
runc=1.4.1 crane=0.21.6 cni_plugins=1.3.0 goreleaser=2.11.2 actionlint=1.7.12

mkdir -p "$1/bin"
dir=$(cd "$1" && pwd)
group=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# from_conda "PACKAGE=VERSION..." PROGRAM...
from_conda() {
	local packages program prefix=$dir/conda/$group
	read -ra packages <<<"$1"
	shift
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
	for program; do
		test -x "$prefix/bin/$program"
		ln -sf "../conda/$group/bin/$program" "$dir/bin/$program"
	done
}

# from_maker URL CHECKSUMS_URL PROGRAM. The checksum file holds one sum, or a sum and a name a line.
from_maker() {
	local file=${1##*/} want got
	curl --fail --silent --show-error --location --output "$work/$file" "$1"
	want=$(curl --fail --silent --show-error --location "$2" | awk -v file="$file" 'NF == 1 || $2 == file { print $1 }')
	got=$(openssl dgst -sha256 -r "$work/$file" | cut -d' ' -f1)
	if [[ $got != "$want" ]]; then
		echo "$1 has the checksum $got, but $2 says ${want:-nothing}" >&2
		exit 1
	fi
	if [[ $file == *.tar.gz ]]; then
		tar -xzf "$work/$file" -C "$work"
	fi
	install -m 755 "$(find "$work" -type f -name "$3")" "$dir/bin/$3"
}

install_sandbox() {
	if command -v micromamba >/dev/null; then
		from_conda "kubernetes-server=$kubernetes kubernetes-client=$kubernetes etcd=$etcd kubernetes-helm=$helm kustomize=$kustomize" \
			kube-apiserver kube-controller-manager kube-scheduler kubectl etcd helm kustomize
		return
	fi
	if [[ $os != linux ]]; then
		echo "Kubernetes releases its control plane for Linux only. Set KUBEBUILDER_ASSETS to a directory with your own builds." >&2
		exit 1
	fi
	local program url
	for program in kube-apiserver kube-controller-manager kube-scheduler kubectl; do
		url=https://dl.k8s.io/release/v$kubernetes/bin/$os/$arch/$program
		from_maker "$url" "$url.sha256" "$program"
	done
	url=https://github.com/etcd-io/etcd/releases/download/v$etcd
	from_maker "$url/etcd-v$etcd-$os-$arch.tar.gz" "$url/SHA256SUMS" etcd
	url=https://get.helm.sh/helm-v$helm-$os-$arch.tar.gz
	from_maker "$url" "$url.sha256sum" helm
	url=https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv$kustomize
	from_maker "$url/kustomize_v${kustomize}_${os}_$arch.tar.gz" "$url/checksums.txt" kustomize
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# containerd is unpacked, not installed, so that no service starts and Docker's own stays as it is.
install_node() {
	if ! command -v micromamba >/dev/null || ! command -v apt-get >/dev/null; then
		echo "The real node's programs come from conda-forge and Debian, so they need micromamba and apt-get." \
			"Or set KUBEBUILDER_ASSETS to a directory that has those in make/node.mk." >&2
		exit 1
	fi
	from_conda "kubernetes-node=$kubernetes runc=$runc cni-plugins=$cni_plugins" kubelet kube-proxy runc
	local plugin
	for plugin in bridge host-local loopback; do
		ln -sf "../conda/node/lib/cni/$plugin" "$dir/bin/cni-$plugin"
	done
	cd "$work"
	if ! PATH=$PATH:/usr/sbin hash nft ip 2>/dev/null || ! apt-get download -qq containerd busybox-static 2>/dev/null; then
		as_root apt-get update -qq
		as_root apt-get install -qq --yes --no-install-recommends nftables iproute2 >/dev/null
		apt-get download -qq containerd busybox-static
	fi
	local package program
	for package in *.deb; do dpkg-deb --extract "$package" .; done
	for program in containerd containerd-shim-runc-v2 busybox; do
		install -m 755 "$(find . -type f -path "*/bin/$program")" "$dir/bin/$program"
	done
}

install_release() {
	if command -v micromamba >/dev/null; then
		from_conda "goreleaser=$goreleaser crane=$crane actionlint=$actionlint" goreleaser crane actionlint
		return
	fi
	GOBIN=$dir/bin go install "github.com/goreleaser/goreleaser/v2@v$goreleaser"
	GOBIN=$dir/bin go install "github.com/google/go-containerregistry/cmd/crane@v$crane"
	GOBIN=$dir/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$actionlint"
}

install_lint() {
	if command -v micromamba >/dev/null; then
		from_conda "golangci-lint=$golangci_lint" golangci-lint
		return
	fi
	local url=https://github.com/golangci/golangci-lint/releases/download/v$golangci_lint/golangci-lint-$golangci_lint
	from_maker "$url-$os-$arch.tar.gz" "$url-checksums.txt" golangci-lint
}

install_bench() {
	if command -v micromamba >/dev/null; then
		from_conda "opa=$opa" opa
		return
	fi
	local file=opa_${os}_${arch}_static
	local url=https://github.com/open-policy-agent/opa/releases/download/v$opa/$file
	from_maker "$url" "$url.sha256" "$file"
	mv "$dir/bin/$file" "$dir/bin/opa"
}

os=$(go env GOHOSTOS) arch=$(go env GOHOSTARCH)
"install_$group"
