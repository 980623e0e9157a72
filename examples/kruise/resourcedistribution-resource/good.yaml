apiVersion: apps.kruise.io/v1alpha1
kind: ResourceDistribution
metadata: {name: shop}
spec:
  resource:
    apiVersion: v1
    kind: Secret
    metadata: {name: shop-login}
    type: kubernetes.io/basic-auth
    stringData: {username: shop-admin}
  targets:
    allNamespaces: true
