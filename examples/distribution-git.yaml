# Delivers a folder of a Git repository, and follows its branch. The folder may hold plain YAML, a
# kustomization or a chart. An administrative namespace may name any URL. For a private repository,
# put the credentials into a Repository.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: monitoring-agents
  namespace: slipway-system
spec:
  targets:
    all: true
  targetNamespace: monitoring
  source:
    git:
      url: https://git.example.com/platform/apps.git
      ref: main
      path: monitoring/agents
    intervalSeconds: 60
