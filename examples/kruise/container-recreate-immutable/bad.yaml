apiVersion: apps.kruise.io/v1alpha1
kind: ContainerRecreateRequest
metadata: {name: restart-web}
spec:
  podName: web-1
  containers: [{name: web}]
