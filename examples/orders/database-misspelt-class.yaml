# The StorageClass is called replicated.
apiVersion: apps.cozystack.io/v1alpha1
kind: Database
metadata:
  name: orders
spec:
  storageClass: replicatd
