apiVersion: apps.kruise.io/v1beta1
kind: NodeImage
metadata: {name: node-a}
spec:
  images:
    shop:
      tags:
        - tag: v1
          createdAt: "2025-01-31T12:00:00Z"
          pullPolicy: {ttlSecondsAfterFinished: 300, timeoutSeconds: 600, backoffLimit: 3}
