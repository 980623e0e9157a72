apiVersion: apps.kruise.io/v1beta1
kind: NodeImage
metadata: {name: node-a}
spec:
  images:
    shop:
      tags:
        - {tag: v1, pullPolicy: {ttlSecondsAfterFinished: 300}}
        - {tag: v2, pullPolicy: {ttlSecondsAfterFinished: 300}}
