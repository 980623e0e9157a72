apiVersion: apps.kruise.io/v1alpha1
kind: ResourceDistribution
metadata: {name: shop}
spec:
  resource:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: shop-settings}
    data: {mode: fast}
  targets:
    includedNamespaces: {list: [{name: shop}]}
    excludedNamespaces: {list: [{name: kube-system}]}
