apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  maxUnavailable: 1
status: {totalReplicas: 3, desiredAvailable: 2, currentAvailable: 3, unavailableAllowed: 1}
