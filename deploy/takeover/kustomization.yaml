# Empties kruise-manager's two webhook configurations. docs/takeover.md says when.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      group: admissionregistration.k8s.io
      name: kruise-(mutating|validating)-webhook-configuration
    # kruise-manager restores the webhooks from this annotation, so it holds an empty list rather than nothing.
    patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: Any
      metadata:
        name: any
        annotations: {template: "[]"}
      webhooks: null
