# Runs six replicas across two regions. Each cluster in the east gets twice as many replicas as
# each cluster in the west.
apiVersion: rocket.hextech.io/v1alpha1
kind: Application
metadata:
  name: api
spec:
  environment: prod
  regions: [east, west]
  replicas: 6
  placement:
    replicas: DivideByWeight
    weights:
      - clusters: { regions: [east] }
        weight: 2
  failover:
    afterSeconds: 120
  template:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector:
        matchLabels: { app: api }
      template:
        metadata:
          labels: { app: api }
        spec:
          containers:
            - name: api
              image: nginx:1.28
              resources:
                requests: { cpu: 100m }
  traits:
    - kind: service
      template: '{"ports": [{"name": "web", "port": 80}]}'
    - kind: podunavailablebudget
      template: 'maxUnavailable: 1'
  overrides:
    - clusters: { regions: [west] }
      patch:
        spec:
          template:
            spec:
              containers:
                - name: api
                  env: [{ name: TZ, value: America/Los_Angeles }]
