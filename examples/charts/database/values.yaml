image: registry.example/database:17
replicas: 1
resources: {}
resourcesPreset: micro
size: 5Gi
storageClass: ""
external: false
