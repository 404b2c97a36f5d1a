# Three servers, each with a sidecar and a volume, and a Job after each install.
apiVersion: apps.cozystack.io/v1alpha1
kind: Database
metadata:
  name: orders
spec:
  replicas: 3
  resourcesPreset: nano
  storageClass: replicated
