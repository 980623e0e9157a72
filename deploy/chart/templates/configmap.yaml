apiVersion: v1
kind: ConfigMap
{{ include "wicket.metadata" (list . "") }}
data:
  config.yaml: |
    {{- include "wicket.config" . | nindent 4 }}
  {{- with .Values.certificates.clientCA }}
  client-ca.crt: {{ quote . }}
  {{- end }}
