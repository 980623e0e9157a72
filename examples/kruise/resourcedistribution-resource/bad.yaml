apiVersion: apps.kruise.io/v1alpha1
kind: ResourceDistribution
metadata: {name: shop}
spec:
  resource:
    apiVersion: v1
    kind: Secret
    metadata: {name: shop-login}
    type: kubernetes.io/basic-auth
    data: {user: shop-admin}
  targets:
    allNamespaces: true
