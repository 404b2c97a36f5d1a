apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: vllm
  annotations:
    headroom.cozystack.io/requirements: |
      - when: spec.gpuEnabled
        allocatable: {nvidia.com/gpu: 1}
        message: The model needs a GPU node.
      - minimum: {memory: 1Gi}
        message: The smallest model needs 1Gi to load.
spec:
  release:
    prefix: vllm-
    chartRef:
      kind: ExternalArtifact
      namespace: cozy-system
      name: vllm
  application:
    kind: VllmInference
    plural: vllminferences
    singular: vllminference
    # The same as the chart's values.schema.json.
    openAPISchema: |
      {
        "title": "Chart Values",
        "type": "object",
        "properties": {
          "model": {
            "description": "The model to serve.",
            "type": "string",
            "default": "facebook/opt-125m"
          },
          "image": {
            "description": "Image of the server.",
            "type": "string",
            "default": "registry.example/vllm:0.11"
          },
          "replicas": {
            "description": "Number of servers. At least 1 to serve; 0 stops them.",
            "type": "integer",
            "default": 1,
            "minimum": 0
          },
          "resources": {
            "description": "Limits of each replica. What is left out comes from resourcesPreset.",
            "type": "object",
            "default": {},
            "properties": {
              "cpu": {
                "description": "CPU limit. At least 500m.",
                "anyOf": [
                  {
                    "type": "integer"
                  },
                  {
                    "type": "string"
                  }
                ],
                "x-kubernetes-int-or-string": true
              },
              "memory": {
                "description": "Memory limit. At least 1Gi.",
                "anyOf": [
                  {
                    "type": "integer"
                  },
                  {
                    "type": "string"
                  }
                ],
                "x-kubernetes-int-or-string": true
              }
            }
          },
          "resourcesPreset": {
            "description": "Size of each replica: small (1 CPU, 2Gi) is the minimum, and each next one doubles it.",
            "type": "string",
            "default": "small",
            "enum": [
              "small",
              "medium",
              "large",
              "xlarge"
            ]
          },
          "gpuEnabled": {
            "description": "Run on GPUs. Needs a node with at least one nvidia.com/gpu.",
            "type": "boolean",
            "default": false
          },
          "gpus": {
            "description": "GPUs for each replica when gpuEnabled is set. At least 1.",
            "type": "integer",
            "default": 1,
            "minimum": 1
          },
          "storage": {
            "description": "The volume that holds the model's weights.",
            "type": "object",
            "default": {},
            "properties": {
              "size": {
                "description": "Size of the volume. At least 1Gi, and more than the model.",
                "anyOf": [
                  {
                    "type": "integer"
                  },
                  {
                    "type": "string"
                  }
                ],
                "x-kubernetes-int-or-string": true,
                "default": "10Gi"
              },
              "storageClass": {
                "description": "StorageClass of the volume. Empty means the cluster's default.",
                "type": "string",
                "default": ""
              }
            }
          }
        }
      }
