# Delivers a web server to every cluster that is open to this namespace, including clusters that
# join later.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: web
spec:
  targets:
    all: true
  resource:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      replicas: 2
      selector:
        matchLabels: { app: web }
      template:
        metadata:
          labels: { app: web }
        spec:
          containers:
            - name: web
              image: nginx:1.28
