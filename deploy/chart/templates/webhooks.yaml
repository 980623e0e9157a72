{{- $table := .Files.Get "files/table.yaml" | fromYaml }}
{{- range $configuration := $table.configurations }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: {{ .prefix }}{{ include "wicket.name" $ }}
  labels:
    {{- include "wicket.selector" $ | nindent 4 }}
    # Without it, Gardener turns a shoot's fail-closed webhooks to Ignore.
    remediation.webhook.shoot.gardener.cloud/exclude: "true"
  annotations:
    # Argo CD registers wicket last, and removes the registration first.
    argocd.argoproj.io/sync-wave: {{ if .runsAfter }}"1"{{ else }}"2"{{ end }}
    # AKS leaves the namespace selectors alone.
    admissions.enforcer/disabled: "true"
    {{- if and $.Values.certificates.certManager.enabled (not $.Values.certificates.existingSecret) }}
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ include "wicket.name" $ }}
    {{- end }}
{{- with include "wicket.webhooks" (dict "root" $ "table" $table "configuration" $configuration) }}
webhooks:
  {{- trim . | nindent 2 }}
{{- end }}
{{- end }}
