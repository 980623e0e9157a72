image:
  # Where you pushed the image, with no trailing slash.
  registry: ""
  repository: wicket
  # If empty, the tag is the chart's appVersion.
  tag: ""
  # A digest, as sha256:..., is used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # The names of the Secrets to pull with.
  pullSecrets: []

# The configuration file: see docs/configuration.md. The webhooks and the RBAC follow from it.
config:
  families:
    protection: {enabled: true}
    # This family needs Kruise's controllers, and replaces its webhooks: see docs/takeover.md.
    kruise: {enabled: false}
    gardener: {enabled: false}

# Custom kinds that you protect, as kubectl names them: [clusters.postgresql.cnpg.io]. wicket may then list them. It
# searches them when a namespace is deleted, and refuses to delete one that owns a protected object.
protectedKinds: []

# The same string as kruise-manager's --feature-gates, such as "ImagePullJobGate=true".
featureGates: ""
# The release of Kruise, such as "1.8". If empty, wicket reads it from Kruise's CRDs, and follows upgrades.
kruiseVersion: ""
# One of error, warn, info and debug.
logLevel: info

webhooks:
  # How long the API server waits for a webhook that enforces, from 1 to 30. Kruise's chart gives 30.
  # A webhook whose rules only warn or audit gets 3 at most.
  timeoutSeconds: 10
  # With IfNeeded, a mutating webhook is called again when a later one has changed the object.
  reinvocationPolicy: Never

# With neither cert-manager nor an existing Secret, wicket keeps its own CA: see certs/README.md.
certificates:
  certManager:
    enabled: false
    # An issuer that fills ca.crt. If empty, the chart makes a CA of its own.
    issuerRef: {}
  # The name of a Secret with tls.crt and tls.key.
  existingSecret: ""
  # The CA of that Secret's certificate, in PEM.
  caBundle: ""
  # A CA in PEM: only clients with a certificate from it are admitted.
  clientCA: ""

rbac:
  # More rules for wicket's ClusterRole.
  extraRules: []

replicas: 2
# How long a replica goes on serving after SIGTERM, while the Service drops it.
shutdownDelaySeconds: 5
# Use "[::]" in an IPv6 cluster.
bindAddress: 0.0.0.0
ports:
  webhook: 8443
  ops: 8080
service:
  port: 443
# Turn this on if the control plane cannot reach the pod network.
hostNetwork: false

# There is no CPU limit, because throttling would stall the API server's calls.
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
# If empty, the chart makes a class of the highest priority that a user can have.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

# These two need the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

networkPolicy:
  enabled: false
  # The NetworkPolicy peers that may reach each port. An empty list admits everyone.
  webhookFrom: []
  opsFrom: []
