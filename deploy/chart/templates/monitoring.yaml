{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "wicket.metadata" (list . "" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "wicket.selector" . | nindent 6 }}
  endpoints:
    - port: ops
      # Prometheus also scrapes replicas that are not ready, to which the Service sends no calls.
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_ready], targetLabel: ready}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- /* These labels keep each query to the pods of this release. */}}
{{- $ours := printf `namespace="%s",job="%s"` .Release.Namespace (include "wicket.name" .) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "wicket.metadata" (list . "" .Values.alerts.labels) }}
spec:
  groups:
    - name: wicket
      rules:
        - alert: WicketDown
          expr: {{ printf `absent(up{%s,ready!="false"} == 1)` $ours | quote }}
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "No replica is ready"}
        - alert: WicketRulesFailing
          expr: {{ printf `sum by (rule) (rate(wicket_decisions_total{%s,outcome="failed"}[3m])) > 0` $ours | quote }}
          for: 5m
          labels: {severity: critical}
          annotations: {summary: "A rule's lookups fail, so requests are denied or go unchecked"}
        - alert: WicketCertificateExpiring
          expr: {{ printf `wicket_certificate_expiry_timestamp_seconds{%s} - time() < 7 * 86400` $ours | quote }}
          for: 10m
          labels: {severity: critical}
          annotations: {summary: "The certificate expires within a week"}
        - alert: WicketCertificateError
          expr: {{ printf `wicket_certificate_error{%s} > 0` $ours | quote }}
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "The certificate cannot be loaded, renewed or published"}
        - alert: WicketWatchStale
          expr: {{ printf `wicket_watch_age_seconds{%s} > 120` $ours | quote }}
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "Decisions rest on old objects"}
        - alert: WicketSlow
          expr: {{ printf `histogram_quantile(0.99, sum by (le) (rate(wicket_request_duration_seconds_bucket{%s}[5m]))) > 1` $ours | quote }}
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "One answer in a hundred takes over a second"}
        - alert: WicketRefusingRequests
          expr: {{ printf `sum by (reason) (rate(wicket_refusals_total{%s}[5m])) > 0` $ours | quote }}
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "Calls are turned away before any rule runs"}
        - alert: WicketConfigRefused
          expr: {{ printf `wicket_config_error{%s} > 0` $ours | quote }}
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "The configuration file is refused, and a restart would fail"}
        - alert: WicketRegistrationDrift
          expr: {{ printf `wicket_registration_drift{%s} > 0` $ours | quote }}
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "The registered webhooks are not those that the configuration asks for"}
        - alert: WicketMissingPermissions
          expr: {{ printf `wicket_missing_permissions{%s} > 0` $ours | quote }}
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "RBAC does not grant all that the rules need"}
        - alert: WicketKruiseUnsupported
          expr: {{ printf `wicket_kruise_unsupported{%s} > 0` $ours | quote }}
          for: 5m
          labels: {severity: warning}
          annotations: {summary: "The CRDs are those of a Kruise that wicket does not know"}
        - alert: WicketDeleteRefusedRepeatedly
          expr: {{ printf `sum(increase(wicket_repeated_denials_total{%s,reason="DeleteRefused"}[25m])) > 0` $ours | quote }}
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "Something keeps trying to delete a protected object"}
        - alert: WicketBesideKruise
          expr: {{ printf `wicket_kruise_mutating_webhooks{%s} > 0` $ours | quote }}
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "Both wicket and kruise-manager mutate objects"}
{{- end }}
