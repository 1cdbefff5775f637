# Upgrades a cluster that was claimed at an older version. To see the way there first:
#   slipway upgrade plan provisionedcluster/dev --to v1.34.3
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterUpdateClaim
metadata:
  name: dev-upgrade
spec:
  clusterName: dev
  updatedVersion: v1.34.3
