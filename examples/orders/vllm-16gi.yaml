# More than a tenant with 8Gi of quota has, and more than a 12Gi node holds.
apiVersion: apps.cozystack.io/v1alpha1
kind: VllmInference
metadata:
  name: llama
spec:
  resources:
    cpu: 2
    memory: 16Gi
