# Merge this into each Kustomization that waits for Slipway's objects.
spec:
  healthCheckExprs:
    - apiVersion: rocket.hextech.io/v1alpha1
      kind: Cluster
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: rocket.hextech.io/v1alpha1
      kind: Distribution
      inProgress: status.observedGeneration != metadata.generation
      failed: status.phase == 'Stalled'
      current: status.phase == 'Ready'
    - apiVersion: rocket.hextech.io/v1alpha1
      kind: Application
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: claim.tmax.io/v1alpha1
      kind: ClusterClaim
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: claim.tmax.io/v1alpha1
      kind: ClusterUpdateClaim
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: slipway.dev/v1alpha1
      kind: ProvisionedCluster
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: slipway.dev/v1alpha1
      kind: FleetUpgrade
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: HarvesterCluster
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: HarvesterMachine
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: slipway.dev/v1alpha1
      kind: Peering
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: authentication.liqo.io/v1beta1
      kind: Tenant
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: authentication.liqo.io/v1beta1
      kind: Identity
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
    - apiVersion: authentication.liqo.io/v1beta1
      kind: ResourceSlice
      inProgress: status.observedGeneration != metadata.generation
      failed: status.phase == 'Stalled'
      current: status.phase == 'Ready'
    - apiVersion: authentication.liqo.io/v1beta1
      kind: Renew
      inProgress: status.observedGeneration != metadata.generation
      failed: status.conditions.exists(c, c.type == 'Stalled' && c.status == 'True')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
