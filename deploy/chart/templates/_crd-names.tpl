# Made by "npm run generate".
{{- define "slipway.crdNames" }}
- clusters.rocket.hextech.io
- distributions.rocket.hextech.io
- applications.rocket.hextech.io
- repositories.slipway.dev
- clusterclaims.claim.tmax.io
- clusterupdateclaims.claim.tmax.io
- cloudaccounts.slipway.dev
- provisionedclusters.slipway.dev
- fleetupgrades.slipway.dev
- approvals.slipway.dev
- harvesterclusters.infrastructure.cluster.x-k8s.io
- harvestermachines.infrastructure.cluster.x-k8s.io
- harvesterclustertemplates.infrastructure.cluster.x-k8s.io
- harvestermachinetemplates.infrastructure.cluster.x-k8s.io
- infrastructures.config.openshift.io
- peerings.slipway.dev
- tenants.authentication.liqo.io
- identities.authentication.liqo.io
- resourceslices.authentication.liqo.io
- renews.authentication.liqo.io
- machinesets.scaling.slipway.dev
- machines.scaling.slipway.dev
{{- end }}
