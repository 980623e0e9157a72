apiVersion: extensions.gardener.cloud/v1alpha1
kind: Extension
metadata: {name: dns, namespace: shoot--shop--web}
spec:
  type: shoot-dns-service
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Extension
metadata:
  name: certificates
  namespace: shoot--shop--web
  annotations: {confirmation.gardener.cloud/deletion: "true"}
spec:
  type: shoot-cert-service
