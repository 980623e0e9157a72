apiVersion: apps.kruise.io/v1alpha1
kind: WorkloadSpread
metadata: {name: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: shop}
  subsets:
    - name: spot
      tolerations: [{key: spot, operator: Exists}]
---
apiVersion: v1
kind: Pod
metadata:
  name: shop-1
  labels: {app: shop}
spec:
  containers:
    - {name: app, image: registry.example.com/shop:1.0}
