apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  maxUnavailable: 1
status: {totalReplicas: 3, desiredAvailable: 2, currentAvailable: 2, unavailableAllowed: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: shop-1
  labels: {app: shop}
  annotations: {kruise.io/related-pub: shop}
spec:
  containers:
    - {name: app, image: registry.example.com/shop:1.1}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
