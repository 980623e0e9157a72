apiVersion: extensions.gardener.cloud/v1alpha1
kind: Infrastructure
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: aws
  region: ""
  secretRef: {namespace: shoot--shop--web}
