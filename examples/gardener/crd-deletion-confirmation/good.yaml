# The CRD of DNSOwner is gone, and was confirmed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dnsentries.dns.gardener.cloud
  labels: {gardener.cloud/deletion-protected: "true"}
spec:
  group: dns.gardener.cloud
  scope: Namespaced
  names: {kind: DNSEntry, plural: dnsentries}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
