# Rolls out the chart in charts/greeter, first to a canary and then to the other clusters. Each cluster
# gets its own greeting. A new version 1.x of the chart is a new revision, and goes the same way.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: greeter
spec:
  targets:
    all: true
  source:
    helm:
      # A team needs a Repository that covers this URL. A sandbox serves the chart at the URL that
      # "kubectl get repository examples" shows.
      repo: https://charts.example.com
      chart: greeter
      version: 1.x
      values:
        greeting: Hello from ${slipway.clusterName}
  overrides:
    - clusters: { regions: [west] }
      values: { replicas: 2 }
  rollout:
    stages:
      - name: canary
        clusters:
          names: [member-1]
      - name: fleet
