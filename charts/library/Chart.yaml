apiVersion: v2
name: headroom-lib
description: A preflight init container and NOTES text for application charts.
type: library
version: 0.1.0
