# The definition requires a GPU node for this.
apiVersion: apps.cozystack.io/v1alpha1
kind: VllmInference
metadata:
  name: mistral
spec:
  gpuEnabled: true
