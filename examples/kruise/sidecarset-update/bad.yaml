apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: log-agent
spec:
  selector:
    matchLabels: {logging: enabled}
  containers:
    - name: log-agent
      image: registry.example.com/log-agent:2.1
      upgradeStrategy:
        upgradeType: HotUpgrade
        hotUpgradeEmptyImage: registry.example.com/empty:1
    - name: metrics
      image: registry.example.com/metrics:1.0
