# The Extension certificates is gone, and was confirmed.
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Extension
metadata: {name: dns, namespace: shoot--shop--web}
spec:
  type: shoot-dns-service
