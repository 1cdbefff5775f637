apiVersion: v1
kind: Namespace
metadata:
  name: slipway-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: rocket-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: slipway
  namespace: slipway-system
  labels:
    app.kubernetes.io/managed-by: slipway
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
    resourceNames:
      - kube-system
  - apiGroups:
      - slipway.dev
    resources:
      - cloudaccounts
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - slipway.dev
    resources:
      - repositories
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterclaims
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterupdateclaims
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - peerings
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - fleetupgrades
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - rocket.hextech.io
    resources:
      - distributions
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - rocket.hextech.io
    resources:
      - applications
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - rocket.hextech.io
    resources:
      - clusters
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - slipway.dev
    resources:
      - provisionedclusters
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - slipway.dev
    resources:
      - approvals
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterclaims/status
    verbs:
      - update
      - patch
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterupdateclaims/status
    verbs:
      - update
      - patch
  - apiGroups:
      - rocket.hextech.io
    resources:
      - distributions/status
    verbs:
      - update
      - patch
  - apiGroups:
      - rocket.hextech.io
    resources:
      - applications/status
    verbs:
      - update
      - patch
  - apiGroups:
      - rocket.hextech.io
    resources:
      - clusters/status
    verbs:
      - update
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - provisionedclusters/status
    verbs:
      - update
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - peerings/status
    verbs:
      - update
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - fleetupgrades/status
    verbs:
      - update
      - patch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvesterclustertemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvestermachinetemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - infrastructures
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machinesets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway
  labels:
    app.kubernetes.io/managed-by: slipway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slipway
subjects:
  - kind: ServiceAccount
    name: slipway
    namespace: slipway-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: slipway
  namespace: slipway-system
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
      - create
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: slipway
  namespace: slipway-system
  labels:
    app.kubernetes.io/managed-by: slipway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: slipway
subjects:
  - kind: ServiceAccount
    name: slipway
    namespace: slipway-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-infrastructure
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - config.openshift.io
    resources:
      - infrastructures
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - config.openshift.io
    resources:
      - infrastructures/status
    verbs:
      - update
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - create
      - update
      - patch
      - delete
    resourceNames:
      - kube-cloud-config
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - create
      - patch
    resourceNames:
      - openshift-config-managed
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-infrastructure
  labels:
    app.kubernetes.io/managed-by: slipway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slipway-infrastructure
subjects:
  - kind: ServiceAccount
    name: slipway
    namespace: slipway-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-harvester
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvesterclusters
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvesterclusters/status
    verbs:
      - update
      - patch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvestermachines
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvestermachines/status
    verbs:
      - update
      - patch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - clusters
      - machines
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-harvester
  labels:
    app.kubernetes.io/managed-by: slipway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: slipway-harvester
subjects:
  - kind: ServiceAccount
    name: slipway
    namespace: slipway-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-cluster-api
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-autoscaling
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - create
      - delete
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machines
    verbs:
      - patch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - create
      - patch
    resourceNames:
      - slipway-autoscaler-manager
      - slipway-autoscaler
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    resourceNames:
      - slipway-autoscaler-manager
      - slipway-autoscaler
    verbs:
      - bind
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-autoscaler-manager
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machinesets
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - create
      - patch
    resourceNames:
      - cluster-autoscaler
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - create
      - patch
    resourceNames:
      - cluster-autoscaler
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
    resourceNames:
      - cluster-autoscaler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-autoscaler
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machinesets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machinesets/scale
    verbs:
      - get
      - update
      - patch
  - apiGroups:
      - scaling.slipway.dev
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-secret-reader
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-requester
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterclaims
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterupdateclaims
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - rocket.hextech.io
    resources:
      - distributions
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - rocket.hextech.io
    resources:
      - applications
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvesterclustertemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvestermachinetemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - slipway.dev
    resources:
      - provisionedclusters
    verbs:
      - get
      - list
      - watch
      - patch
      - delete
  - apiGroups:
      - slipway.dev
    resources:
      - approvals
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-approver
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterclaims
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterclaims/status
    verbs:
      - get
      - update
      - patch
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterupdateclaims
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - claim.tmax.io
    resources:
      - clusterupdateclaims/status
    verbs:
      - get
      - update
      - patch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvesterclustertemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - infrastructure.cluster.x-k8s.io
    resources:
      - harvestermachinetemplates
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - slipway.dev
    resources:
      - provisionedclusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - slipway.dev
    resources:
      - approvals
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - approvals
    verbs:
      - approve
    resourceNames:
      - ClusterClaim
      - ClusterUpdateClaim
      - ProvisionedCluster
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-release-approver
  labels:
    app.kubernetes.io/managed-by: slipway
rules:
  - apiGroups:
      - slipway.dev
    resources:
      - approvals
    verbs:
      - get
      - list
      - watch
      - update
      - patch
  - apiGroups:
      - slipway.dev
    resources:
      - approvals
    verbs:
      - approve
    resourceNames:
      - Distribution
      - Application
      - FleetUpgrade
  - apiGroups:
      - slipway.dev
    resources:
      - fleetupgrades
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - list
      - watch
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: slipway-system
  name: slipway-build
  labels:
    app.kubernetes.io/managed-by: slipway
data:
  build: 0.4.0
