apiVersion: extensions.gardener.cloud/v1alpha1
kind: DNSRecord
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: aws-route53
  secretRef: {name: dns, namespace: shoot--shop--web}
  name: api.web.example.com
  recordType: A
  values: [lb-1.example.net]
