image:
  # Required. The repository to which you pushed the image that the Containerfile builds.
  repository: ''
  # Defaults to the chart's appVersion. Slipway tells builds apart by the image's name and tag, so
  # give new code a new tag.
  tag: ''
  # The pods' imagePullSecrets, such as [{ name: registry }].
  pullSecrets: []

temporal:
  # The host and port of Temporal's frontend. If this is empty, the chart runs a single Temporal
  # server of its own, which is enough for a small hub.
  address: ''
  # The Temporal namespace. Give each hub its own. On a server of your own, create it first.
  namespace: default
  # The name of a Secret with the credentials for `address`. Its keys are named after variables, such
  # as TEMPORAL_API_KEY or TEMPORAL_TLS_CLIENT_CERT_DATA. Slipway notices when they change.
  secretName: ''
  # The chart's own server.
  server:
    image:
      repository: docker.io/temporalio/temporal
      # Another tag starts with an empty history, because this server cannot migrate its database.
      tag: 1.7.0
    storage:
      size: 10Gi
      # Defaults to the hub's default StorageClass. SQLite needs block storage, and not NFS.
      className: ''
    resources:
      requests: { cpu: 250m, memory: 512Mi }
      limits: { cpu: 2, memory: 2Gi }

# The API groups that another product serves on this hub, such as config.openshift.io. The chart
# installs no CRD of these groups. Under Helm and Flux, the chart finds such groups by itself. Under
# Argo CD and "helm template" it cannot inspect the hub, so you must list them here.
skipGroups: []
# Set this to use Slipway as Cluster API's Harvester provider. It lets Slipway read Secrets and edit
# ConfigMaps in every namespace.
clusterApi: false

autoscaling:
  # Set this to let pools autoscale. Slipway then creates a namespace on the hub for each cluster that
  # has such a pool, and runs cluster-autoscaler in it.
  enabled: false
  # The repository of cluster-autoscaler's image.
  repository: registry.k8s.io/autoscaling/cluster-autoscaler
  # Tags of that image, such as [v1.34.2]. Each replaces Slipway's choice for its minor version.
  tags: []

serviceAccount:
  # Annotations of Slipway's ServiceAccount. For example, eks.amazonaws.com/role-arn gives the worker
  # AWS credentials, which it uses for CloudAccounts that have no credentialsSecretRef.
  annotations: {}

# The worker runs the workflows. More replicas give more throughput.
worker:
  replicas: 2
  # Further options for "slipway worker". docs/install.md lists them.
  args: []
  # A worker renders two sources at once, each with up to 768 MiB. It renders more if it has more
  # cores, and half of its memory limit has room for them.
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { cpu: 2, memory: 3Gi }
  # The limit of the volume at /tmp, in which sources are fetched and rendered.
  tmpSize: 2Gi
  # The name of a PersistentVolumeClaim that all workers can mount. If it is set, etcd snapshots are
  # stored there instead of in Secrets on the hub, unless their account has spec.backups.
  snapshotClaim: ''

# The watcher signals the workflows and probes the members. Replicas divide the members between them.
watcher:
  replicas: 2
  # Further options for "slipway watcher". docs/install.md lists them.
  args: []
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { cpu: 1, memory: 1Gi }

# These apply to all pods.
nodeSelector: {}
tolerations: []
# Overrides fields of the pods' securityContext. By default they run as user 1000. On OpenShift the
# chart names no user, so that OpenShift can assign one.
podSecurityContext: {}
