version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  # Its name is Foxglove's.
  ignore:
    - proto/foxglove
breaking:
  use:
    - WIRE_JSON
