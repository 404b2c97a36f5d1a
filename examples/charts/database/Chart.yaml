apiVersion: v2
name: database
description: A database with a metrics sidecar and a Job that prepares its schema.
version: 0.1.0
dependencies:
  # In this repository, charts/headroom-lib is a link to the library.
  - name: headroom-lib
    version: 0.1.0
    repository: file://../../../charts/library
