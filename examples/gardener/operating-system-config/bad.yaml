apiVersion: extensions.gardener.cloud/v1alpha1
kind: OperatingSystemConfig
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: gardenlinux
  purpose: reconcile
  units:
    - {name: audit.service, filePaths: [/etc/audit.conf]}
  files:
    - path: /etc/audit/rules.conf
      content:
        inline: {encoding: base64, data: LWUgMQo=}
