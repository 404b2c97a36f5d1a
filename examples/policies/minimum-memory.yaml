# A stricter rule on its way in: see whom it hits with `kubectl headroom check --existing -A --policy`,
# apply it as it is, and change audit to deny when the log is quiet.
apiVersion: headroom.cozystack.io/v1alpha1
kind: HeadroomPolicy
metadata:
  name: minimum-memory
spec:
  kinds: [Database]
  actions:
    requirements: audit
  requirements:
    - minimum: {memory: 1Gi}
      message: Databases get 1Gi or more on this platform.
