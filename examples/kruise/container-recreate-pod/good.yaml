# A request as it is stored. Its author wrote only podName and the container's name.
apiVersion: apps.kruise.io/v1alpha1
kind: ContainerRecreateRequest
metadata:
  name: restart-web
  labels:
    crr.apps.kruise.io/active: "true"
    crr.apps.kruise.io/node-name: node-a
    crr.apps.kruise.io/pod-uid: 5d0c1f6e-7a41-4b52-9c3e-0f8a6b1d2e47
spec:
  podName: web-0
  containers:
    - name: web
      statusContext: {containerID: "containerd://4f1c", restartCount: 2}
  strategy: {failurePolicy: Fail}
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
