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
  ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: shop, uid: 5d1c0f6e-7b52-4c0a-9a37-0e6f1d2b8c41, controller: true}
spec:
  containers:
    - {name: app, image: registry.example.com/shop:1.0}
