# `make dist` runs this. It sets VERSION and DOWNLOAD_URL, and replaces each list of targets by the
# variable that the list's comment names.
version: 2
project_name: headroom
dist: bin/release

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
  - &program
    id: plugin
    main: ./cmd/kubectl-headroom
    binary: kubectl-headroom
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ['-s -w -X github.com/headroom-k8s/headroom/internal/version.release={{ .Env.VERSION }}']
    mod_timestamp: '{{ .CommitTimestamp }}'
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64] # PLUGIN_PLATFORMS
  # hack/image.sh packs these two. The plugin is in the image for `helm test` and for pipelines.
  - <<: *program
    id: image-plugin
    skip: '{{ not .Env.IMAGE_PLATFORMS }}'
    targets: [linux_amd64, linux_arm64] # IMAGE_PLATFORMS
  - <<: *program
    id: image-server
    main: ./cmd/webhook
    binary: webhook
    skip: '{{ not .Env.IMAGE_PLATFORMS }}'
    targets: [linux_amd64, linux_arm64] # IMAGE_PLATFORMS

archives:
  - ids: [plugin]
    name_template: 'kubectl-headroom_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}'
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - {src: cmd/kubectl-headroom/kubectl_complete-headroom, strip_parent: true}

checksum:
  name_template: checksums.txt

krews:
  - name: headroom
    url_template: '{{ with .Env.DOWNLOAD_URL }}{{ trimsuffix . "/" }}/{{ end }}{{ .ArtifactName }}'
    short_description: See if an application will run, or why it does not
    description: >-
      Judges Cozystack applications, HelmReleases and plain manifests against quotas,
      storage and nodes before they are applied, and finds the root cause of a stuck one.
    repository: {owner: headroom-k8s, name: krew-index}
    skip_upload: true
