{{- range $phase, $kind := dict "Mutate" "MutatingWebhookConfiguration" "Validate" "ValidatingWebhookConfiguration" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
{{ include "wicket.clusterMetadata" (list $ "") }}
    # Without it, Gardener turns a shoot's fail-closed webhooks to Ignore.
    remediation.webhook.shoot.gardener.cloud/exclude: "true"
  annotations:
    # Argo CD registers wicket last, and removes the registration first.
    argocd.argoproj.io/sync-wave: "1"
    # AKS leaves the namespace selectors alone.
    admissions.enforcer/disabled: "true"
    {{- if and $.Values.certificates.certManager.enabled (not $.Values.certificates.existingSecret) }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ include "wicket.name" $ }}
    {{- end }}
{{- with include "wicket.webhooks" (list $ $phase) }}
webhooks:
  {{- trim . | nindent 2 }}
{{- end }}
{{- end }}
