# Helm 4 takes a post-renderer only as a plugin.
apiVersion: v1
name: wicket-takeover
version: 0.1.0
type: postrenderer/v1
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/post-render
