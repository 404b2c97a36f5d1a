#!/usr/bin/env bash
# Packs goreleaser's programs into an OCI archive with one image for all platforms, as the Dockerfile
# describes it. goreleaser can make an image only with Docker or by publishing it, and crane works
# only on a registry, so one runs on loopback meanwhile.
#
# usage: image.sh BUILDS VERSION ARCHIVE PLATFORM...
set -euo pipefail
builds=$1 version=$2 archive=$3
shift 3

work=$(mktemp -d)
touch "$work/log"
crane registry serve --address 127.0.0.1:0 2>"$work/log" &
registry=$!
trap 'kill $registry; rm -rf "$work"' EXIT
until port=$(sed -n 's/.*serving on port \([0-9]*\).*/\1/p' "$work/log") && [[ $port ]]; do
	kill -0 $registry
	sleep 0.1
done
image=127.0.0.1:$port/headroom

# quietly shows a command's progress only if it fails.
quietly() { "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && return 1; }; }

manifests=()
for platform; do
	target=${platform/\//_}
	bin=$work/$target/usr/local/bin
	mkdir -p "$bin"
	cp -p "$builds"/image-*_"$target"*/* "$bin"
	chmod -R a+rX "$work/$target"
	tar --create --file "$work/layer.tar" --directory "$work/$target" --owner 0 --group 0 --numeric-owner usr
	quietly crane append --oci-empty-base --new_layer "$work/layer.tar" --new_tag "$image:$target"
	quietly crane mutate "$image:$target" --set-platform "$platform" --user 65532:65532 \
		--env PATH=/usr/local/bin --entrypoint /usr/local/bin/webhook \
		--label "org.opencontainers.image.version=$version" --label org.opencontainers.image.licenses=Apache-2.0
	manifests+=(--manifest "$image:$target")

	if [[ $platform == "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]]; then
		crane export "$image:$target" - | tar --extract --directory "$work"
		"$work/usr/local/bin/webhook" --version | grep --fixed-strings -- "$version" ||
			{ echo "The image's server does not say that it is $version." >&2 && exit 1; }
	fi
done

quietly crane index append "${manifests[@]}" --tag "$image:$version"
quietly crane pull --format oci --annotate-ref "$image:$version" "$work/layout"
# The layout names the image by its tag alone, and not by the passing registry.
sed -i.bak "s|$image:||" "$work/layout/index.json"
tar --create --file "$archive" --directory "$work/layout" blobs index.json oci-layout
