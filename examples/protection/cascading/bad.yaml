# "storefront" is gone, though it had replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: preview
  namespace: shop
  labels: {policy.kruise.io/delete-protection: Cascading}
spec:
  replicas: 0
  selector: {matchLabels: {app: preview}}
  template:
    metadata: {labels: {app: preview}}
    spec:
      containers: [{name: web, image: "nginx:1.27"}]
