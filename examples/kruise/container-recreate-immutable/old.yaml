apiVersion: apps.kruise.io/v1alpha1
kind: ContainerRecreateRequest
metadata: {name: restart-web}
spec:
  podName: web-0
  containers: [{name: web}]
