# The namespace "wicket-system", in which wicket runs, is gone.
apiVersion: v1
kind: Namespace
metadata:
  name: preview
