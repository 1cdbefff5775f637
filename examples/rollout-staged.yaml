# Each change goes to a canary cluster first, and must stay healthy there. It then waits for an
# approval before it goes to the other clusters. Slipway rolls back a change that is not healthy.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: shop
spec:
  targets:
    all: true
  rollout:
    progressDeadlineSeconds: 20 # This is enough for the sandbox. The default is 600.
    stages:
      - name: canary
        clusters:
          names: [member-1]
        soakSeconds: 3
      - name: fleet
        maxConcurrent: 50%
        requireApproval: true
  resource:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      replicas: 2
      selector:
        matchLabels: { app: shop }
      template:
        metadata:
          labels: { app: shop }
        spec:
          containers:
            - name: shop
              image: nginx:1.28
