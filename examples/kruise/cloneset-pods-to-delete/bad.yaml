apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  scaleStrategy: {podsToDelete: [web-x7k2q]}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "nginx:1.27"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-x7k2p
  labels: {app: web}
  ownerReferences:
    - {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web, uid: 6f1c2a9e, controller: true}
spec:
  containers: [{name: web, image: "nginx:1.27"}]
