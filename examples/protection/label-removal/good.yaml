apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {policy.kruise.io/delete-protection: Always}
