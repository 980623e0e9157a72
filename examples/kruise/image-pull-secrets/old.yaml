apiVersion: apps.kruise.io/v1beta1
kind: ImagePullJob
metadata: {name: shop}
spec:
  image: registry.example/shop:1.4
  pullSecrets: [registry]
