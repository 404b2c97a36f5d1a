apiVersion: v2
name: database
description: A database with a metrics sidecar and a Job that prepares its schema.
version: 0.1.0
