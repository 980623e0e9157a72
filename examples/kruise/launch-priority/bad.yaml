apiVersion: v1
kind: Pod
metadata:
  name: web
  labels: {apps.kruise.io/container-launch-priority: Ordered}
spec:
  containers:
  - name: web
    image: registry.example.com/web:2.1
  - name: proxy
    image: registry.example.com/proxy:1.31
    env:
    - {name: KRUISE_CONTAINER_PRIORITY, value: high}
