image:
  # Required: where you pushed the image that the Containerfile builds.
  repository: ''
  # Default: the chart's appVersion. Each tag counts as a build of its own, so give new code a new tag.
  tag: ''
  pullSecrets: []

temporal:
  address: temporal-frontend.temporal:7233
  namespace: default
  # A Secret whose keys become variables: TEMPORAL_API_KEY, TEMPORAL_TLS_CLIENT_CERT_DATA and so on.
  secretName: ''

# API groups to leave to another product, such as config.openshift.io. Helm and Flux find those
# whose CRDs are on the hub by themselves; Argo CD and "helm template" cannot.
skipGroups: []
# Lets Slipway read Secrets everywhere, as Cluster API's Harvester provider must.
clusterApi: false

serviceAccount:
  # Such as eks.amazonaws.com/role-arn, for accounts without a Secret of their own.
  annotations: {}

worker:
  replicas: 2
  args: []
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { cpu: 2, memory: 2Gi }
  # A PersistentVolumeClaim that all workers can mount, for etcd snapshots in place of the hub's Secrets.
  snapshotClaim: ''

watcher:
  replicas: 2
  args: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { cpu: 1, memory: 1Gi }

nodeSelector: {}
tolerations: []
