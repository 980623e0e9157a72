apiVersion: apps.kruise.io/v1beta1
kind: ImagePullJob
metadata: {name: shop}
spec:
  image: shop:1.4
