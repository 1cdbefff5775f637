# Describes a hub on AWS. Slipway puts these tags on every resource that it creates on AWS.
# The status needs a second command, which docs/infrastructure.md shows.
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
