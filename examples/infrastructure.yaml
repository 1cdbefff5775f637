# A hub on AWS, whose tags go on all that Slipway creates there. docs/infrastructure.md says how to apply it.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
spec:
  platformSpec:
    type: AWS
status:
  infrastructureName: hub-1
  platformStatus:
    type: AWS
    aws:
      region: eu-west-1
      resourceTags:
        - key: cost-centre
          value: platform
