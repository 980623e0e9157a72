# The namespace "preview" is gone.
apiVersion: v1
kind: Namespace
metadata:
  name: wicket-system
