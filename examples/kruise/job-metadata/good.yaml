apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
metadata: {name: tidy-eu}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: tidy, image: "tidy:2.1"}]
