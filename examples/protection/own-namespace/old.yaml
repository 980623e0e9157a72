apiVersion: v1
kind: Namespace
metadata:
  name: wicket-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: preview
