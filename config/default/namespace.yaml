apiVersion: v1
kind: Namespace
metadata:
  name: cozy-headroom
  labels:
    cozystack.io/system: "true"
    pod-security.kubernetes.io/enforce: restricted
