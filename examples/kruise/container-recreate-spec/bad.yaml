apiVersion: apps.kruise.io/v1alpha1
kind: ContainerRecreateRequest
metadata: {name: restart-web}
spec:
  podName: web-0
  containers: [{name: web}]
  activeDeadlineSeconds: 1
  strategy: {failurePolicy: Retry}
---
apiVersion: v1
kind: Pod
metadata: {name: web-0, uid: 5d0c1f6e-7a41-4b52-9c3e-0f8a6b1d2e47}
spec:
  nodeName: node-a
  containers: [{name: web, image: "nginx:1.27"}]
status:
  phase: Running
  containerStatuses: [{name: web, containerID: "containerd://4f1c", restartCount: 2}]
---
apiVersion: v1
kind: Node
metadata: {name: node-a}
