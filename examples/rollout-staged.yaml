# A change goes to a canary, soaks there, and waits for an approval before it reaches the rest.
# One that does not become healthy is rolled back.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: shop
spec:
  targets:
    all: true
  rollout:
    progressDeadlineSeconds: 20 # enough for the sandbox; the default is 600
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
