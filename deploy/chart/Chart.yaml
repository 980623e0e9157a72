apiVersion: v2
name: wicket
description: An admission webhook for deletion protection, OpenKruise and Gardener
version: 0.1.0
appVersion: 0.1.0
# matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
