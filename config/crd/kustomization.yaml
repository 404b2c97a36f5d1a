# Written by `make generate`.
resources:
  - headroom.cozystack.io_diagnoses.yaml
  - headroom.cozystack.io_footprintrules.yaml
  - headroom.cozystack.io_headroompolicies.yaml
  - headroom.cozystack.io_reviews.yaml
