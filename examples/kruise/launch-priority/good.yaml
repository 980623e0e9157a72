# As it is stored. Write only the priority: wicket adds the barriers.
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: web
    image: registry.example.com/web:2.1
    env:
    - name: KRUISE_CONTAINER_BARRIER
      valueFrom: {configMapKeyRef: {name: web-barrier, key: p_0}}
  - name: proxy
    image: registry.example.com/proxy:1.31
    env:
    - {name: KRUISE_CONTAINER_PRIORITY, value: "10"}
    - name: KRUISE_CONTAINER_BARRIER
      valueFrom: {configMapKeyRef: {name: web-barrier, key: p_10}}
