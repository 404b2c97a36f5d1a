apiVersion: v2
name: headroom
description: Refuses a Cozystack order that can never run, and says why a stored one does not.
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [cozystack, admission, quota, capacity, diagnostics]
annotations:
  artifacthub.io/license: Apache-2.0
