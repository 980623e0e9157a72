apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: log-agent.v2
spec:
  selector: {}
  containers:
    - name: log-agent
      image: registry.example.com/log-agent:2.1
