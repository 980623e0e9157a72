apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: logging
spec:
  selector: {matchLabels: {logging: enabled}}
  containers:
  - name: shipper
    image: registry.example.com/shipper:3.1
    shareVolumePolicy: {type: enabled}
---
# Left alone: the SidecarSet does not select it.
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {logging: disabled}
spec:
  containers:
  - {name: web, image: registry.example.com/web:2.1}
