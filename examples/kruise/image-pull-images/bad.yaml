apiVersion: apps.kruise.io/v1beta1
kind: ImageListPullJob
metadata: {name: shop}
spec:
  images:
    - shop:1.4
    - https://registry.example/tidy
    - Tools/shell:3
    - shop:1.4
