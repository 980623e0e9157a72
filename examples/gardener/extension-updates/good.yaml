apiVersion: extensions.gardener.cloud/v1alpha1
kind: Infrastructure
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: aws
  region: eu-west-1
  secretRef: {name: cloudprovider-rotated, namespace: shoot--shop--web}
