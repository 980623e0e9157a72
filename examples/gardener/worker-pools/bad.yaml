apiVersion: extensions.gardener.cloud/v1alpha1
kind: Worker
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: aws
  region: eu-west-1
  secretRef: {name: cloudprovider, namespace: shoot--shop--web}
  pools:
    - name: general
      machineType: m7g.large
      machineImage: {name: gardenlinux, version: ""}
      minimum: 1
      maximum: 3
      maxSurge: 1
      maxUnavailable: 0
      userDataSecretRef: {name: user-data, key: data}
      architecture: aarch64
      nodeTemplate: {capacity: {cpu: 2, example.com/gpu: 500m}}
