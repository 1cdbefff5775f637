# Upgrades a cluster that has an older version. To see the versions that it would go through, run:
#   slipway upgrade plan provisionedcluster/dev --to v1.34.3
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterUpdateClaim
metadata:
  name: dev-upgrade
spec:
  clusterName: dev
  updatedVersion: v1.34.3
