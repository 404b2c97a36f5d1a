apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: database
  annotations:
    headroom.cozystack.io/requirements: |
      - rule: spec.replicas % 2 == 1
        message: An odd number of replicas is needed to elect a primary.
      - minimum: {memory: 256Mi}
spec:
  release:
    prefix: database-
    chartRef:
      kind: ExternalArtifact
      namespace: cozy-system
      name: database
  application:
    kind: Database
    plural: databases
    singular: database
    # The same as the chart's values.schema.json.
    openAPISchema: |
      {
        "title": "Chart Values",
        "type": "object",
        "properties": {
          "image": {
            "description": "Image of the database.",
            "type": "string",
            "default": "registry.example/database:17"
          },
          "replicas": {
            "description": "Number of servers. At least 1, and odd, so that they can elect a primary.",
            "type": "integer",
            "default": 1,
            "minimum": 1
          },
          "resources": {
            "description": "Limits of each replica. What is left out comes from resourcesPreset.",
            "type": "object",
            "default": {},
            "properties": {
              "cpu": {
                "description": "CPU limit. At least 250m.",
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
                "description": "Memory limit. At least 256Mi.",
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
            "description": "Size of each replica: nano (250m, 256Mi) is the minimum; micro is 500m and 512Mi, small 1 CPU and 1Gi, medium 2 CPUs and 4Gi.",
            "type": "string",
            "default": "micro",
            "enum": [
              "nano",
              "micro",
              "small",
              "medium"
            ]
          },
          "size": {
            "description": "Size of each replica's volume. At least 1Gi.",
            "anyOf": [
              {
                "type": "integer"
              },
              {
                "type": "string"
              }
            ],
            "x-kubernetes-int-or-string": true,
            "default": "5Gi"
          },
          "storageClass": {
            "description": "StorageClass of the volume. Empty means the cluster's default.",
            "type": "string",
            "default": ""
          },
          "external": {
            "description": "Expose the database through a load balancer.",
            "type": "boolean",
            "default": false
          }
        }
      }
