apiVersion: apps.kruise.io/v1beta1
kind: ImageListPullJob
metadata: {name: shop}
spec:
  images:
    - shop:1.4
    - registry.example/tidy
    - tools/shell:3
