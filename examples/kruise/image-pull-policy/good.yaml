apiVersion: apps.kruise.io/v1beta1
kind: ImagePullJob
metadata: {name: shop}
spec:
  image: shop:1.4
  parallelism: 10
  completionPolicy: {activeDeadlineSeconds: 300}
  pullPolicy: {timeoutSeconds: 120}
