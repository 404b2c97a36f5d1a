apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: directory
spec:
  application: {kind: Directory, plural: directories}
  release:
    prefix: directory-
    chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: directory}
