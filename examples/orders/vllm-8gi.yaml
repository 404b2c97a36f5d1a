# The same application, at the size that Headroom suggests for 8Gi of quota.
apiVersion: apps.cozystack.io/v1alpha1
kind: VllmInference
metadata:
  name: llama
spec:
  resources:
    cpu: 2
    memory: 8Gi
