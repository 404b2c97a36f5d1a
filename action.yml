name: Headroom
description: Check that a Flux repository or a folder of manifests would run on a cluster
inputs:
  kustomize:
    description: A directory to build as Flux does, such as clusters/production
  files:
    description: A file or a directory of finished manifests, in place of kustomize
  cluster:
    description: A snapshot to judge against. Without it, the cluster of KUBECONFIG is used
  fetch:
    description: Download charts and remote bases
    default: "true"
  args:
    description: Further arguments of `kubectl headroom check`, one on each line
  plugin:
    description: The path of kubectl-headroom. Without it, the plugin is built from this action's revision
runs:
  using: composite
  steps:
    - if: inputs.plugin == ''
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - if: inputs.plugin == ''
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/kubectl-headroom" ./cmd/kubectl-headroom
    - shell: bash
      # Inputs pass through the environment, so that the shell never reads them as code.
      env:
        HEADROOM_KUSTOMIZE: ${{ inputs.kustomize }}
        HEADROOM_FILES: ${{ inputs.files }}
        HEADROOM_CLUSTER: ${{ inputs.cluster }}
        HEADROOM_FETCH: ${{ inputs.fetch }}
        HEADROOM_ARGS: ${{ inputs.args }}
        HEADROOM_PLUGIN: ${{ inputs.plugin }}
      run: |
        args=(check --output=github "--fetch=$HEADROOM_FETCH")
        if [ -n "$HEADROOM_KUSTOMIZE" ]; then args+=("--kustomize=$HEADROOM_KUSTOMIZE"); fi
        if [ -n "$HEADROOM_FILES" ]; then args+=("--filename=$HEADROOM_FILES"); fi
        if [ -n "$HEADROOM_CLUSTER" ]; then args+=("--cluster=$HEADROOM_CLUSTER"); fi
        while IFS= read -r line; do
          if [ -n "$line" ]; then args+=("$line"); fi
        done <<< "$HEADROOM_ARGS"
        "${HEADROOM_PLUGIN:-$RUNNER_TEMP/kubectl-headroom}" "${args[@]}"
