apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata: {name: shop}
spec: {namespace: garden-shop}
---
apiVersion: v1
kind: Namespace
metadata:
  name: garden-shop
  labels: {gardener.cloud/role: project, project.gardener.cloud/name: shop}
