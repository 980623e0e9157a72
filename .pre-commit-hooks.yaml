- id: wicket
  name: wicket check
  description: Judge Kubernetes manifests as the wicket webhook would
  entry: wicket check --skip-non-manifests
  language: rust
  files: \.(ya?ml|json)$
  # A chart's templates are checked once rendered.
  exclude: (^|/)templates/
  # The files are state for one another, so they go to one process.
  require_serial: true
