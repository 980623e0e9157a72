# The namespace is gone, and its Project is not.
apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata: {name: shop}
spec: {namespace: garden-shop}
