model: facebook/opt-125m
image: registry.example/vllm:0.11
replicas: 1
resources: {}
resourcesPreset: small
gpuEnabled: false
gpus: 1
storage:
  size: 10Gi
  storageClass: ""
