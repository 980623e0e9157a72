apiVersion: extensions.gardener.cloud/v1alpha1
kind: OperatingSystemConfig
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: gardenlinux
  purpose: reconcile
  units:
    - {name: audit.service, filePaths: [/etc/audit/rules.conf]}
  files:
    - path: /etc/audit/rules.conf
      content:
        inline: {encoding: b64, data: LWUgMQo=}
