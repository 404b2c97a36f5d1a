apiVersion: v2
name: vllm
description: A server for one language model, with a volume for its weights.
version: 0.1.0
dependencies:
  # In this repository, charts/headroom-lib is a link to the library.
  - name: headroom-lib
    version: 0.1.0
    repository: file://../../../charts/library
