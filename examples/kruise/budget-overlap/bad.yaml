apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  maxUnavailable: 1
---
apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: storefront}
spec:
  selector:
    matchExpressions: [{key: app, operator: In, values: [shop, cart]}]
  maxUnavailable: 1
