# Delivers a cache and a web server to the clusters that have the label env=prod. On each of them, the
# web server starts once the cache is healthy, and is removed before it. The order in this file does
# not matter.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: storefront
spec:
  targets:
    selector: { matchLabels: { env: prod } }
  dependsOn: [{ name: cache }]
  resource:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector:
        matchLabels: { app: storefront }
      template:
        metadata:
          labels: { app: storefront }
        spec:
          containers:
            - name: web
              image: nginx:1.28
---
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: cache
spec:
  targets:
    selector: { matchLabels: { env: prod } }
  resource:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector:
        matchLabels: { app: cache }
      template:
        metadata:
          labels: { app: cache }
        spec:
          containers:
            - name: cache
              image: memcached:1.6
