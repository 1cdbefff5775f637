apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.rocket.hextech.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: rocket.hextech.io
  scope: Cluster
  names:
    kind: Cluster
    listKind: ClusterList
    plural: clusters
    singular: cluster
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: CloudArea
          jsonPath: .spec.cloudArea
          type: string
        - name: Region
          jsonPath: .spec.region
          type: string
        - name: State
          jsonPath: .status.state
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Version
          jsonPath: .status.kubernetesVersion
          type: string
        - name: Nodes
          jsonPath: .status.readyNodeCount
          type: integer
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: "A member of the fleet: how to reach it, who may deliver to it, and how it is doing."
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              x-kubernetes-validations:
                - rule: has(self.certData) == has(self.keyData)
                  message: certData and keyData go together; set both or neither
                - rule: "!has(self.secretRef) || !(has(self.caData) || has(self.certData) || has(self.token))"
                  message: give credentials either in secretRef or inline (caData, certData, token), not both
              properties:
                id:
                  description: "Tells this cluster from another of the same name: change it to accept that the credentials lead to a new cluster. `slipway join` uses the UID of its `kube-system` namespace."
                  type: string
                region:
                  description: Where the cluster is, in your own terms. Applications and selectors choose by it.
                  type: string
                cloudArea:
                  description: Which kind of cloud it is in. Absent counts as `public`.
                  type: string
                  enum:
                    - private
                    - public
                taints:
                  description: Keep Applications off it. Distributions ignore them.
                  type: array
                  items:
                    type: object
                    required:
                      - key
                      - effect
                    properties:
                      key:
                        type: string
                        description: The name of the taint.
                      value:
                        description: Its value.
                        type: string
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                        description: Its strength.
                      timeAdded:
                        description: When it was added. Absent means when Slipway first saw it.
                        type: string
                        format: date-time
                apiServer:
                  description: The member's API server. With `secretRef`, it replaces the kubeconfig's server.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(https:\/\/[^\s@]+)?$')
                      message: must be a URL, such as https://api.example:6443
                caData:
                  description: "The API server's CA: PEM, in base64."
                  type: string
                  format: byte
                certData:
                  description: "A client certificate: PEM, in base64."
                  type: string
                  format: byte
                keyData:
                  description: "The client certificate's key: PEM, in base64."
                  type: string
                  format: byte
                token:
                  description: A bearer token, in base64.
                  type: string
                  format: byte
                secretRef:
                  description: A kubeconfig to use instead of the inline credentials.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                      description: A Secret in `slipway-system`.
                    key:
                      default: value
                      description: The key to read.
                      type: string
                      maxLength: 253
                proxyURL:
                  description: An HTTP CONNECT proxy through which the hub reaches the API server.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^https?:\/\/[^\s]+$')
                      message: must be a URL, such as http://proxy.example:3128
                allowedNamespaces:
                  description: The hub namespaces that may deliver into their namesake here, or `*`. Absent means none.
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        message: must be the name of a namespace, or "*" for all
                ownerNamespace:
                  description: The hub namespace that claimed this cluster, and may deliver anything to it.
                  type: string
                  maxLength: 63
                peering:
                  description: How it takes part in peerings. A Peering works without this.
                  type: object
                  properties:
                    enabled:
                      default: false
                      description: Answer all nonces, Tenants, Identities, ResourceSlices and Renews here, and not only those of a Peering.
                      type: boolean
                    clusterID:
                      description: Its Liqo cluster ID, which can never change. Absent means the one it has, or else one made from its name.
                      type: string
                      maxLength: 51
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and "-"
                    namespace:
                      default: liqo
                      description: Where it keeps that ID, its keys and its grants.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and "-"
                    keyType:
                      description: Of its first key. Absent means Ed25519.
                      type: string
                      enum:
                        - Ed25519
                        - ECDSA
                        - RSA
                    certificateLifetimeSeconds:
                      description: How long a certificate lasts, if the provider's signer allows. Absent means a week.
                      type: integer
                      minimum: 600
                      maximum: 31536000
                    apiServer:
                      description: The provider's address as consumers reach it. Absent means the hub's address for it.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^(https:\/\/)?[^\s@/]+(:[0-9]+)?(\/[^\s@/]+)*\/?$')
                          message: must be an address, such as https://api.example:6443
                    caData:
                      description: "The CA at that address: PEM, in base64."
                      type: string
                      format: byte
                    trustedCA:
                      description: Give consumers no CA, since the system's authorities vouch for that address.
                      type: boolean
                    trustedKeys:
                      description: If given, the only consumer keys that are accepted, by the SHA-256 of their DER form.
                      maxItems: 1000
                      type: array
                      items:
                        type: string
                        maxLength: 71
                        x-kubernetes-validations:
                          - rule: self.matches(r'^sha256:[0-9a-f]{64}$')
                            message: must be "sha256:" and 64 lower-case hex digits
                    offer:
                      description: What all slices together may hold, for up to 32 resources. For any other it is what the nodes have.
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                    classes:
                      description: The classes of slice.
                      maxItems: 50
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: "`default` exists unless it is listed here."
                          defaults:
                            description: For what a slice does not ask, over cpu 4, memory 8Gi, pods 110 and ephemeral-storage 20Gi.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          max:
                            description: The most that one slice gets.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          nodeSelector:
                            description: The nodes that its pods must select.
                            type: object
                            additionalProperties:
                              type: string
                    enforceLimits:
                      description: Hold the pods' CPU and memory limits to the grant, as well as their requests.
                      type: boolean
                    nodeLabels:
                      description: Reported in each slice.
                      type: object
                      additionalProperties:
                        type: string
                    storageClasses:
                      description: Those to offer. Absent means all, to a slice that is granted `storage`.
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        required:
                          - storageClassName
                        properties:
                          storageClassName:
                            type: string
                          default:
                            type: boolean
                    ingressClasses:
                      description: Those to offer. Without any, slices get no Ingress.
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        required:
                          - ingressClassName
                        properties:
                          ingressClassName:
                            type: string
                          default:
                            type: boolean
                    loadBalancerClasses:
                      description: Those to offer. Without any, slices get no load balancer and no node port.
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        required:
                          - loadBalancerClassName
                        properties:
                          loadBalancerClassName:
                            type: string
                          default:
                            type: boolean
                    eks:
                      description: Issue IAM access keys, since EKS signs no client certificates.
                      type: object
                      required:
                        - clusterName
                        - region
                      properties:
                        clusterName:
                          type: string
                          maxLength: 100
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[0-9A-Za-z][-\w]*$')
                              message: must be the name of an EKS cluster
                          description: Its name in EKS.
                        region:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                              message: must be an AWS region, such as eu-west-1
                          description: Its region.
                        users:
                          description: IAM users that you made and mapped into the cluster.
                          maxItems: 200
                          type: array
                          items:
                            type: object
                            required:
                              - consumer
                              - arn
                              - secretName
                            properties:
                              consumer:
                                type: string
                                maxLength: 51
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                                    message: must be lower-case letters, digits and "-"
                                description: The consumer's cluster ID.
                              slice:
                                description: The slice. Absent means the control plane.
                                type: string
                                maxLength: 50
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                                    message: must be lower-case letters, digits and "-"
                              arn:
                                type: string
                                maxLength: 2048
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^arn:[-a-z]+:iam::[0-9]+:user\/\S+$')
                                    message: must be the ARN of an IAM user
                                description: The user.
                              secretName:
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                                description: A Secret in `slipway-system` with its `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                        createUsersWith:
                          description: A CloudAccount with which Slipway makes an IAM user for any other identity.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
            status:
              type: object
              properties:
                state:
                  default: Pending
                  description: An administrator writes Approved or Rejected. The monitor moves between Approved and Offline.
                  type: string
                  enum:
                    - Pending
                    - Approved
                    - Rejected
                    - Offline
                lastKeepAliveTime:
                  description: When a probe last succeeded.
                  type: string
                  format: date-time
                probeError:
                  description: Why probes fail, once they have failed for long enough to count as offline.
                  type: string
                failoverClock:
                  description: Set while it is Offline and the fault appears to be its own, and not the hub's.
                  type: object
                  required:
                    - startedAt
                    - validUntil
                  properties:
                    startedAt:
                      type: string
                      format: date-time
                      description: An Application's `failover.afterSeconds` count from here.
                    validUntil:
                      type: string
                      format: date-time
                      description: The clock stops here, unless the monitor renews it.
                identity:
                  description: The cluster that this name stands for, as learnt at the first probe.
                  type: object
                  required:
                    - endpoint
                    - since
                  properties:
                    uid:
                      description: The UID of its `kube-system` namespace, if the credentials may read that.
                      type: string
                    endpoint:
                      type: string
                      description: A digest of its address and CA, which stands in for the UID.
                    specId:
                      description: The `spec.id` under which it was last seen.
                      type: string
                    since:
                      type: string
                      format: date-time
                      description: Since when this name has stood for it.
                    incarnation:
                      description: How many times this name has come to stand for another cluster.
                      type: integer
                identityConflict:
                  description: "Why nothing is sent to it: it leads to another cluster, or is a second name for one."
                  type: object
                  required:
                    - reason
                    - message
                  properties:
                    reason:
                      type: string
                      description: "`DifferentCluster` or `SameCluster`."
                    message:
                      type: string
                      description: What was found, and the way out.
                kubernetesVersion:
                  description: The API server's version.
                  type: string
                readyNodeCount:
                  description: Nodes that are Ready.
                  type: integer
                unhealthNodeCount:
                  description: Nodes that are not.
                  type: integer
                capacity:
                  description: The capacity of all nodes, added up.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                allocatable:
                  description: What all nodes offer to pods, added up.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                infrastructureLabels:
                  description: What the member's own Infrastructure says, as the labels that it gives this Cluster.
                  type: object
                  additionalProperties:
                    type: string
                taintsSeen:
                  description: When each NoExecute taint without a `timeAdded` was first seen.
                  type: object
                  additionalProperties:
                    type: string
                    format: date-time
                peering:
                  description: Set once it has been prepared, by `spec.peering.enabled` or as a provider.
                  type: object
                  required:
                    - clusterID
                    - answeredBy
                  properties:
                    clusterID:
                      type: string
                      description: Its Liqo cluster ID.
                    answeredBy:
                      type: string
                      enum:
                        - Slipway
                        - Liqo
                      description: Who answers the four kinds there.
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: distributions.rocket.hextech.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: rocket.hextech.io
  scope: Namespaced
  names:
    kind: Distribution
    listKind: DistributionList
    plural: distributions
    singular: distribution
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Kind
          jsonPath: .spec.resource.kind
          type: string
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: Delivers objects to members of the fleet, and removes them when they are no longer wanted.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - resource
                - targets
              properties:
                resource:
                  type: object
                  x-kubernetes-embedded-resource: true
                  description: One object of any kind, or a `List` of them. A missing name or namespace is the Distribution's own.
                  x-kubernetes-preserve-unknown-fields: true
                targets:
                  type: object
                  description: Where to deliver.
                  properties:
                    all:
                      description: Every approved Cluster that is open to this namespace, now or later.
                      type: boolean
                    includedClusters:
                      description: Clusters by name.
                      type: object
                      properties:
                        list:
                          description: When it is not empty, `all` is not consulted.
                          maxItems: 2000
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                                description: The exact name of a Cluster.
                deploy:
                  default: true
                  description: False writes nothing and leaves existing copies. Deletion still removes them.
                  type: boolean
                allowSecretsOnClaimedClusters:
                  description: Lets Secrets reach clusters that another namespace claimed, whose owners can read them there.
                  type: boolean
                overrides:
                  description: Patches for some clusters, applied in order.
                  maxItems: 200
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                    x-kubernetes-validations:
                      - rule: has(self.patch) != has(self.jsonPatch)
                        message: set exactly one of patch and jsonPatch
                    properties:
                      clusters:
                        type: object
                        description: Where it applies. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold.
                        properties:
                          names:
                            minItems: 1
                            maxItems: 2000
                            type: array
                            items:
                              type: string
                              maxLength: 253
                          regions:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 253
                          matchLabels:
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            maxItems: 20
                            type: array
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values, and Exists and DoesNotExist take none
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  maxItems: 100
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                      target:
                        description: The objects to patch, by `kind` and `name`. Absent means an Application's workload, or all of a Distribution's objects.
                        type: object
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                      patch:
                        description: Merged in. Mounts are merged by `mountPath`, lists whose items have a `name` by it, and other lists are replaced.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      jsonPatch:
                        description: "JSON Patch operations: `add`, `remove` or `replace`."
                        maxItems: 100
                        type: array
                        items:
                          type: object
                          required:
                            - op
                            - path
                          properties:
                            op:
                              type: string
                              enum:
                                - add
                                - remove
                                - replace
                            path:
                              type: string
                              maxLength: 1024
                            value:
                              x-kubernetes-preserve-unknown-fields: true
                rollout:
                  type: object
                  description: Delivers each change in stages, gated by health. Absent means everywhere at once.
                  properties:
                    stages:
                      description: In order. Clusters that none selects come last, as stage `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all that are left; put it last, or select its clusters
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                                message: must be lower-case letters, digits and "-"
                            description: Shown in status, and named in an approval.
                          clusters:
                            description: Its clusters, less those of earlier stages. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold. Absent means all that are left.
                            type: object
                            properties:
                              names:
                                minItems: 1
                                maxItems: 2000
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              regions:
                                minItems: 1
                                maxItems: 1000
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                maxItems: 20
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  x-kubernetes-validations:
                                    - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                      message: In and NotIn need values, and Exists and DoesNotExist take none
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                    values:
                                      maxItems: 100
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                          maxConcurrent:
                            description: How many of them may be updating at once, or a percentage. Absent means all.
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all of them must stay healthy before the next stage.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Waits for `slipway approve` before it starts, for each revision or version.
                            type: boolean
                    progressDeadlineSeconds:
                      default: 600
                      description: A cluster that is not healthy for this long has failed.
                      type: integer
                      minimum: 1
                      maximum: 2592000
                    maxFailures:
                      default: 0
                      description: How many clusters may fail without failing the rollout, or a percentage of all.
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                          message: must be a whole number from 0, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    onFailure:
                      default: RollBack
                      description: Whether every cluster returns to the last good revision, or stays as it is.
                      type: string
                      enum:
                        - RollBack
                        - Pause
                    revisionHistoryLimit:
                      default: 10
                      description: How many revisions are kept, besides those in use.
                      type: integer
                      minimum: 1
                      maximum: 50
                driftPolicy:
                  description: What to do when a copy is changed or deleted in a member. Absent means Repair.
                  type: string
                  enum:
                    - Repair
                    - Report
                adoptExisting:
                  description: Takes over objects of the same name that have no owner, or whose owner is gone.
                  type: boolean
                keepOnDelete:
                  description: Leaves the copies running, and no longer managed, when this object is deleted or leaves a cluster in any other way.
                  type: boolean
                deletionTimeoutSeconds:
                  default: 300
                  description: How long deletion waits for members before it leaves their copies behind and says so in an Event.
                  type: integer
                  minimum: 0
                  maximum: 604800
            status:
              type: object
              properties:
                phase:
                  description: Ready once every target has the current revision; with `spec.rollout`, once it is healthy there.
                  type: string
                  enum:
                    - Progressing
                    - Deleting
                    - Ready
                    - NotReady
                    - Paused
                    - Stalled
                reason:
                  description: The cause of the phase, in one word.
                  type: string
                conditions:
                  description: One condition for each cluster, by its name.
                  type: object
                  additionalProperties:
                    type: object
                    required:
                      - status
                    properties:
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                copies:
                  description: What each cluster holds.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - reason
                    properties:
                      clusters:
                        type: array
                        description: Clusters that stand alike.
                        items:
                          type: string
                      stage:
                        description: Their stage.
                        type: string
                      reason:
                        type: string
                        description: How they stand, in one word.
                      message:
                        description: What is wrong, for the first 50 clusters where something is.
                        type: string
                      revision:
                        description: The revision that they hold, or are being given.
                        type: integer
                      replicas:
                        description: Each one's replicas, where placement sets them.
                        type: integer
                      health:
                        description: Of that revision. Only for an Application, or with `spec.rollout`.
                        type: string
                        enum:
                          - Healthy
                          - Suspended
                          - Progressing
                          - Unknown
                          - Missing
                          - Degraded
                      unhealthySince:
                        description: The start of the progress deadline.
                        type: string
                        format: date-time
                      applied:
                        description: A digest of what was last applied.
                        type: string
                      observed:
                        description: A digest of what was then seen. The monitor wakes the workflow when it sees otherwise.
                        type: string
                      runs:
                        description: How Jobs and Pods ended, so that none runs twice.
                        type: array
                        items:
                          type: string
                      incarnation:
                        description: Which of the clusters that have had this name the record is about.
                        type: integer
                      isVerified:
                        description: True once the clusters have been found to hold no newer content than the hub knows.
                        type: boolean
                inventory:
                  description: Written before each delivery. Removal works from this record.
                  type: object
                  required:
                    - objects
                    - clusters
                  properties:
                    objects:
                      type: array
                      description: What may have been delivered.
                      items:
                        type: object
                        required:
                          - apiVersion
                          - kind
                          - namespace
                          - name
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          namespace:
                            type: string
                          name:
                            type: string
                    clusters:
                      type: array
                      description: Where it may have been delivered.
                      items:
                        type: string
                released:
                  description: The latest objects that were left running in members, and that this object no longer manages.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - objects
                    properties:
                      clusters:
                        type: array
                        description: Where they were left.
                        items:
                          type: string
                      objects:
                        type: array
                        description: Up to 50 of the objects.
                        items:
                          type: object
                          required:
                            - apiVersion
                            - kind
                            - namespace
                            - name
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            namespace:
                              type: string
                            name:
                              type: string
                            handedTo:
                              description: The owner for which it was released, if there was one.
                              type: string
                      generation:
                        description: The generation of the spec that released them.
                        type: integer
                knownContent:
                  description: Lets a restored hub recognise content that was delivered after its backup.
                  type: object
                  required:
                    - until
                    - spec
                  properties:
                    until:
                      type: string
                      description: The time with which changed copies are stamped.
                    gap:
                      description: "A time of which the hub has no record: from its backup, if any, until this object was made or restored."
                      type: object
                      required:
                        - from
                        - to
                      properties:
                        from:
                          type: string
                        to:
                          type: string
                    spec:
                      type: string
                      description: A digest of the content in the spec at that time.
                    uid:
                      description: The UID of this object. It differs after a restore.
                      type: string
                    handledRetry:
                      description: The last retry that was acted on.
                      type: string
                rollout:
                  type: object
                  required:
                    - revision
                    - phase
                    - passed
                    - history
                    - serial
                  description: Only with `spec.rollout`.
                  properties:
                    revision:
                      type: integer
                      description: The revision of the current spec.
                    stableRevision:
                      description: The last good one.
                      type: integer
                    phase:
                      type: string
                      enum:
                        - Progressing
                        - Complete
                        - Failed
                        - RollingBack
                        - RolledBack
                      description: Failed means stopped, and not rolled back.
                    passed:
                      type: array
                      description: The stages that the revision has passed.
                      items:
                        type: string
                    stage:
                      description: The stage that it is in, or failed in.
                      type: string
                    step:
                      description: What that stage is doing.
                      type: string
                      enum:
                        - AwaitingApproval
                        - Updating
                        - Soaking
                    soakingSince:
                      description: When all of the stage's clusters were healthy.
                      type: string
                      format: date-time
                    waitingFor:
                      description: Up to 100 clusters that hold it up.
                      type: array
                      items:
                        type: string
                    cause:
                      description: Why it failed.
                      type: string
                    stages:
                      description: "For each stage: its `clusters`, and how many are `healthy` on this revision."
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - clusters
                          - healthy
                        properties:
                          name:
                            type: string
                          clusters:
                            type: integer
                          healthy:
                            type: integer
                    history:
                      type: array
                      description: The revisions that are kept, and how each ended.
                      items:
                        type: object
                        required:
                          - revision
                          - digest
                          - outcome
                          - time
                        properties:
                          revision:
                            type: integer
                          digest:
                            type: string
                          outcome:
                            type: string
                            enum:
                              - Rolling
                              - Good
                              - Failed
                              - Undone
                              - Superseded
                          time:
                            type: string
                            format: date-time
                          cause:
                            type: string
                    serial:
                      type: integer
                      description: Counts changes, so that a run that was reset cannot repeat one.
                    handledRetry:
                      description: The last retry that was acted on.
                      type: string
                    handledUndo:
                      description: The last undo that was acted on.
                      type: string
                approvals:
                  maxItems: 100
                  type: array
                  description: "Written by an approver: a `revision`, and the `stage` that it may enter."
                  items:
                    type: object
                    required:
                      - revision
                      - stage
                    properties:
                      revision:
                        type: integer
                      stage:
                        type: string
                        maxLength: 63
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.rocket.hextech.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: rocket.hextech.io
  scope: Namespaced
  names:
    kind: Application
    listKind: ApplicationList
    plural: applications
    singular: application
    shortNames:
      - app
      - apps
    categories:
      - app
      - apps
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Type
          jsonPath: .status.type
          type: string
        - name: Area
          jsonPath: .spec.cloudArea
          type: string
        - name: Region
          jsonPath: .spec.regions[*]
          type: string
        - name: Environment
          jsonPath: .spec.environment
          type: string
        - name: Cluster
          jsonPath: .status.clusters[*]
          type: string
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: Chooses clusters for a workload, and keeps it running there.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - template
                - regions
                - environment
              properties:
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  description: A workload of any kind. A missing name or namespace is the Application's own.
                  x-kubernetes-preserve-unknown-fields: true
                replicas:
                  description: Replaces the template's. Jobs, CronJobs, DaemonSets and Pods have none.
                  type: integer
                  minimum: 0
                  maximum: 1000000
                regions:
                  minItems: 1
                  maxItems: 1000
                  type: array
                  description: The regions that it may run in.
                  items:
                    type: string
                    maxLength: 253
                cloudArea:
                  default: public
                  description: The kind of cloud that it may run in.
                  type: string
                  enum:
                    - private
                    - public
                environment:
                  type: string
                  enum:
                    - dev
                    - test
                    - staging
                    - prod
                  description: Must equal a Cluster's label `slipway.dev/environment`, or else `environment`, if it has one.
                tolerations:
                  description: The taints of Clusters that it puts up with.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.key) && self.key != '' || has(self.operator) && self.operator == 'Exists'
                        message: a toleration without a key matches nothing; give a key, or set operator to Exists
                    properties:
                      key:
                        description: The taint. Empty, with `Exists`, means every taint.
                        type: string
                        maxLength: 317
                      operator:
                        description: Absent means Equal.
                        type: string
                        enum:
                          - ""
                          - Equal
                          - Exists
                      value:
                        description: The taint's value, for Equal.
                        type: string
                      effect:
                        description: Absent means all three.
                        type: string
                        enum:
                          - ""
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      tolerationSeconds:
                        description: Leaves a cluster this long after it got a NoExecute taint. Absent means never.
                        type: integer
                placement:
                  description: Spreads it over several clusters. Absent means one.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.weights) || has(self.replicas) && self.replicas == 'DivideByWeight'"
                      message: "weights count only with replicas: DivideByWeight; set that, or remove them"
                  properties:
                    spread:
                      description: How many of the clusters that fit. Absent means One, or All if replicas are divided.
                      type: string
                      enum:
                        - One
                        - OnePerRegion
                        - All
                    replicas:
                      description: "Absent means Duplicate: each cluster gets them all."
                      type: string
                      enum:
                        - Duplicate
                        - DivideByWeight
                        - DivideByCapacity
                    clusters:
                      description: Narrows the choice. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold.
                      type: object
                      properties:
                        names:
                          minItems: 1
                          maxItems: 2000
                          type: array
                          items:
                            type: string
                            maxLength: 253
                        regions:
                          minItems: 1
                          maxItems: 1000
                          type: array
                          items:
                            type: string
                            maxLength: 253
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          maxItems: 20
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                message: In and NotIn need values, and Exists and DoesNotExist take none
                            properties:
                              key:
                                type: string
                                maxLength: 317
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                maxItems: 100
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                    weights:
                      description: The first entry that selects a cluster gives its weight. Any other cluster has 1.
                      maxItems: 200
                      type: array
                      items:
                        type: object
                        required:
                          - clusters
                          - weight
                        properties:
                          clusters:
                            type: object
                            description: By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold.
                            properties:
                              names:
                                minItems: 1
                                maxItems: 2000
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              regions:
                                minItems: 1
                                maxItems: 1000
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                maxItems: 20
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  x-kubernetes-validations:
                                    - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                      message: In and NotIn need values, and Exists and DoesNotExist take none
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                    values:
                                      maxItems: 100
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                          weight:
                            type: integer
                            minimum: 0
                            maximum: 1000000
                            description: Of each of them. 0 gives them nothing.
                    moveWithoutData:
                      description: Lets a workload with volume claims leave a cluster. Its volumes do not follow, so it starts on empty ones.
                      type: boolean
                failover:
                  description: Moves replicas off a cluster that is Offline or has a NoExecute taint. Absent means that they stay.
                  type: object
                  properties:
                    afterSeconds:
                      default: 120
                      description: Counted from an Offline cluster's last answer.
                      type: integer
                      minimum: 0
                      maximum: 604800
                traits:
                  description: Objects that go with the workload.
                  maxItems: 20
                  type: array
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.kind == b.kind))
                      message: two traits have the same kind; merge them
                  items:
                    type: object
                    required:
                      - kind
                    properties:
                      kind:
                        type: string
                        maxLength: 63
                        description: "`service` or `podunavailablebudget`. Any other is reported in status."
                      template:
                        description: The trait's settings, as YAML or JSON in a string.
                        type: string
                        maxLength: 65536
                      version:
                        description: Descriptive.
                        type: string
                overrides:
                  description: Patches for some clusters, applied in order.
                  maxItems: 200
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                    x-kubernetes-validations:
                      - rule: has(self.patch) != has(self.jsonPatch)
                        message: set exactly one of patch and jsonPatch
                    properties:
                      clusters:
                        type: object
                        description: Where it applies. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold.
                        properties:
                          names:
                            minItems: 1
                            maxItems: 2000
                            type: array
                            items:
                              type: string
                              maxLength: 253
                          regions:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 253
                          matchLabels:
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            maxItems: 20
                            type: array
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values, and Exists and DoesNotExist take none
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  maxItems: 100
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                      target:
                        description: The objects to patch, by `kind` and `name`. Absent means an Application's workload, or all of a Distribution's objects.
                        type: object
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                      patch:
                        description: Merged in. Mounts are merged by `mountPath`, lists whose items have a `name` by it, and other lists are replaced.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      jsonPatch:
                        description: "JSON Patch operations: `add`, `remove` or `replace`."
                        maxItems: 100
                        type: array
                        items:
                          type: object
                          required:
                            - op
                            - path
                          properties:
                            op:
                              type: string
                              enum:
                                - add
                                - remove
                                - replace
                            path:
                              type: string
                              maxLength: 1024
                            value:
                              x-kubernetes-preserve-unknown-fields: true
                rollout:
                  type: object
                  description: Delivers each change in stages, gated by health. Absent means everywhere at once.
                  properties:
                    stages:
                      description: In order. Clusters that none selects come last, as stage `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all that are left; put it last, or select its clusters
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                                message: must be lower-case letters, digits and "-"
                            description: Shown in status, and named in an approval.
                          clusters:
                            description: Its clusters, less those of earlier stages. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold. Absent means all that are left.
                            type: object
                            properties:
                              names:
                                minItems: 1
                                maxItems: 2000
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              regions:
                                minItems: 1
                                maxItems: 1000
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                maxItems: 20
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  x-kubernetes-validations:
                                    - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                      message: In and NotIn need values, and Exists and DoesNotExist take none
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                    values:
                                      maxItems: 100
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                          maxConcurrent:
                            description: How many of them may be updating at once, or a percentage. Absent means all.
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all of them must stay healthy before the next stage.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Waits for `slipway approve` before it starts, for each revision or version.
                            type: boolean
                    progressDeadlineSeconds:
                      default: 600
                      description: A cluster that is not healthy for this long has failed.
                      type: integer
                      minimum: 1
                      maximum: 2592000
                    maxFailures:
                      default: 0
                      description: How many clusters may fail without failing the rollout, or a percentage of all.
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                          message: must be a whole number from 0, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    onFailure:
                      default: RollBack
                      description: Whether every cluster returns to the last good revision, or stays as it is.
                      type: string
                      enum:
                        - RollBack
                        - Pause
                    revisionHistoryLimit:
                      default: 10
                      description: How many revisions are kept, besides those in use.
                      type: integer
                      minimum: 1
                      maximum: 50
                driftPolicy:
                  description: What to do when a copy is changed or deleted in a member. Absent means Repair.
                  type: string
                  enum:
                    - Repair
                    - Report
                adoptExisting:
                  description: Takes over objects of the same name that have no owner, or whose owner is gone.
                  type: boolean
                keepOnDelete:
                  description: Leaves the copies running, and no longer managed, when this object is deleted or leaves a cluster in any other way.
                  type: boolean
                deletionTimeoutSeconds:
                  default: 300
                  description: How long deletion waits for members before it leaves their copies behind and says so in an Event.
                  type: integer
                  minimum: 0
                  maximum: 604800
            status:
              type: object
              properties:
                phase:
                  default: Pending
                  description: Running means placed. The Ready condition says whether it is healthy.
                  type: string
                  enum:
                    - Pending
                    - Scheduling
                    - Running
                clusters:
                  description: Where it is placed.
                  type: array
                  items:
                    type: string
                type:
                  description: The workload's kind, in the plural.
                  type: string
                applicationDetails:
                  description: "The workload's status, kept current. For several clusters: its counters, added up."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                conditions:
                  description: Ready, Reconciling and Stalled; SuccessedScale for the write of the workload, and SuccessedUpdate for the traits.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                placement:
                  description: The choice of clusters.
                  type: object
                  required:
                    - shares
                    - basis
                  properties:
                    shares:
                      type: array
                      description: "`clusters`, and the `replicas` of each."
                      items:
                        type: object
                        required:
                          - replicas
                          - clusters
                        properties:
                          replicas:
                            type: integer
                          clusters:
                            type: array
                            items:
                              type: string
                    leaving:
                      description: Earlier shares, which stay until the arriving ones are healthy.
                      type: array
                      items:
                        type: object
                        required:
                          - replicas
                          - clusters
                        properties:
                          replicas:
                            type: integer
                          clusters:
                            type: array
                            items:
                              type: string
                    arriving:
                      description: The clusters that gain replicas in that move.
                      type: array
                      items:
                        type: string
                    problem:
                      description: What could not be placed.
                      type: string
                    peak:
                      description: "For divided replicas with volumes: the most that each cluster has run. Added replicas return there first."
                      type: array
                      items:
                        type: object
                        required:
                          - replicas
                          - clusters
                        properties:
                          replicas:
                            type: integer
                          clusters:
                            type: array
                            items:
                              type: string
                    staysWithData:
                      description: Present when replicas stay on a cluster only because their volumes are there.
                      type: object
                      required:
                        - clusters
                        - isConflict
                      properties:
                        clusters:
                          type: array
                          description: The clusters that it would otherwise have left.
                          items:
                            type: string
                        isConflict:
                          type: boolean
                          description: True if the spec rules one of them out, and false if it only prefers others.
                    refusals:
                      description: Why each cluster was refused, for up to 100. Without a problem, only those that lacked room.
                      type: array
                      items:
                        type: object
                        required:
                          - cluster
                          - reason
                          - message
                        properties:
                          cluster:
                            type: string
                          reason:
                            type: string
                          message:
                            type: string
                    reviewAt:
                      description: When a toleration or the wait for a failover runs out, or room is measured again.
                      type: string
                      format: date-time
                    basis:
                      type: string
                      description: A digest of what it was decided on. It is decided again when that changes.
                    handledRebalance:
                      description: The last rebalance that was acted on.
                      type: string
                copies:
                  description: What each cluster holds.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - reason
                    properties:
                      clusters:
                        type: array
                        description: Clusters that stand alike.
                        items:
                          type: string
                      stage:
                        description: Their stage.
                        type: string
                      reason:
                        type: string
                        description: How they stand, in one word.
                      message:
                        description: What is wrong, for the first 50 clusters where something is.
                        type: string
                      revision:
                        description: The revision that they hold, or are being given.
                        type: integer
                      replicas:
                        description: Each one's replicas, where placement sets them.
                        type: integer
                      health:
                        description: Of that revision. Only for an Application, or with `spec.rollout`.
                        type: string
                        enum:
                          - Healthy
                          - Suspended
                          - Progressing
                          - Unknown
                          - Missing
                          - Degraded
                      unhealthySince:
                        description: The start of the progress deadline.
                        type: string
                        format: date-time
                      applied:
                        description: A digest of what was last applied.
                        type: string
                      observed:
                        description: A digest of what was then seen. The monitor wakes the workflow when it sees otherwise.
                        type: string
                      runs:
                        description: How Jobs and Pods ended, so that none runs twice.
                        type: array
                        items:
                          type: string
                      incarnation:
                        description: Which of the clusters that have had this name the record is about.
                        type: integer
                      isVerified:
                        description: True once the clusters have been found to hold no newer content than the hub knows.
                        type: boolean
                inventory:
                  description: Written before each delivery. Removal works from this record.
                  type: object
                  required:
                    - objects
                    - clusters
                  properties:
                    objects:
                      type: array
                      description: What may have been delivered.
                      items:
                        type: object
                        required:
                          - apiVersion
                          - kind
                          - namespace
                          - name
                        properties:
                          apiVersion:
                            type: string
                          kind:
                            type: string
                          namespace:
                            type: string
                          name:
                            type: string
                    clusters:
                      type: array
                      description: Where it may have been delivered.
                      items:
                        type: string
                released:
                  description: The latest objects that were left running in members, and that this object no longer manages.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - objects
                    properties:
                      clusters:
                        type: array
                        description: Where they were left.
                        items:
                          type: string
                      objects:
                        type: array
                        description: Up to 50 of the objects.
                        items:
                          type: object
                          required:
                            - apiVersion
                            - kind
                            - namespace
                            - name
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            namespace:
                              type: string
                            name:
                              type: string
                            handedTo:
                              description: The owner for which it was released, if there was one.
                              type: string
                      generation:
                        description: The generation of the spec that released them.
                        type: integer
                knownContent:
                  description: Lets a restored hub recognise content that was delivered after its backup.
                  type: object
                  required:
                    - until
                    - spec
                  properties:
                    until:
                      type: string
                      description: The time with which changed copies are stamped.
                    gap:
                      description: "A time of which the hub has no record: from its backup, if any, until this object was made or restored."
                      type: object
                      required:
                        - from
                        - to
                      properties:
                        from:
                          type: string
                        to:
                          type: string
                    spec:
                      type: string
                      description: A digest of the content in the spec at that time.
                    uid:
                      description: The UID of this object. It differs after a restore.
                      type: string
                    handledRetry:
                      description: The last retry that was acted on.
                      type: string
                rollout:
                  type: object
                  required:
                    - revision
                    - phase
                    - passed
                    - history
                    - serial
                  description: Only with `spec.rollout`.
                  properties:
                    revision:
                      type: integer
                      description: The revision of the current spec.
                    stableRevision:
                      description: The last good one.
                      type: integer
                    phase:
                      type: string
                      enum:
                        - Progressing
                        - Complete
                        - Failed
                        - RollingBack
                        - RolledBack
                      description: Failed means stopped, and not rolled back.
                    passed:
                      type: array
                      description: The stages that the revision has passed.
                      items:
                        type: string
                    stage:
                      description: The stage that it is in, or failed in.
                      type: string
                    step:
                      description: What that stage is doing.
                      type: string
                      enum:
                        - AwaitingApproval
                        - Updating
                        - Soaking
                    soakingSince:
                      description: When all of the stage's clusters were healthy.
                      type: string
                      format: date-time
                    waitingFor:
                      description: Up to 100 clusters that hold it up.
                      type: array
                      items:
                        type: string
                    cause:
                      description: Why it failed.
                      type: string
                    stages:
                      description: "For each stage: its `clusters`, and how many are `healthy` on this revision."
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - clusters
                          - healthy
                        properties:
                          name:
                            type: string
                          clusters:
                            type: integer
                          healthy:
                            type: integer
                    history:
                      type: array
                      description: The revisions that are kept, and how each ended.
                      items:
                        type: object
                        required:
                          - revision
                          - digest
                          - outcome
                          - time
                        properties:
                          revision:
                            type: integer
                          digest:
                            type: string
                          outcome:
                            type: string
                            enum:
                              - Rolling
                              - Good
                              - Failed
                              - Undone
                              - Superseded
                          time:
                            type: string
                            format: date-time
                          cause:
                            type: string
                    serial:
                      type: integer
                      description: Counts changes, so that a run that was reset cannot repeat one.
                    handledRetry:
                      description: The last retry that was acted on.
                      type: string
                    handledUndo:
                      description: The last undo that was acted on.
                      type: string
                approvals:
                  maxItems: 100
                  type: array
                  description: "Written by an approver: a `revision`, and the `stage` that it may enter."
                  items:
                    type: object
                    required:
                      - revision
                      - stage
                    properties:
                      revision:
                        type: integer
                      stage:
                        type: string
                        maxLength: 63
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterclaims.claim.tmax.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: claim.tmax.io
  scope: Namespaced
  names:
    kind: ClusterClaim
    listKind: ClusterClaimList
    plural: clusterclaims
    singular: clusterclaim
    shortNames:
      - cc
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Status
          jsonPath: .status.phase
          type: string
        - name: Reason
          jsonPath: .status.reason
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A team's request for a cluster, which is built once an approver agrees.
          type: object
          required:
            - spec
          x-kubernetes-validations:
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in ['Approved', 'Cluster Deleted', 'ClusterDeleted']) || self.spec == oldSelf.spec"
              message: a claim cannot be modified after approval; make a new claim for a different cluster
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in ['Approved']) || has(self.status) && has(self.status.phase) && self.status.phase in ['Approved', 'Error', 'Cluster Deleted', 'ClusterDeleted']"
              message: an approval cannot be taken back; delete the cluster with "slipway delete" instead
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in ['Cluster Deleted', 'ClusterDeleted']) || has(self.status) && has(self.status.phase) && self.status.phase in ['Cluster Deleted', 'ClusterDeleted']"
              message: this claim's cluster was deleted; delete the claim and make a new one
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterName
                - version
                - provider
                - masterNum
                - workerNum
              properties:
                clusterName:
                  type: string
                  maxLength: 47
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must start with a letter and hold only lower-case letters, digits and "-"
                  description: The name of the cluster, unique in this namespace.
                version:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
                  description: The Kubernetes version. The account needs an image for it.
                provider:
                  type: string
                  enum:
                    - AWS
                    - vSphere
                    - Harvester
                  description: Where to build.
                masterNum:
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: cannot be an even number, because etcd needs a majority; use 1, 3 or 5
                  description: "Control-plane machines: an odd number."
                workerNum:
                  type: integer
                  minimum: 1
                  maximum: 500
                  description: Worker machines.
                lifetimeSeconds:
                  description: "For a throwaway cluster: it is **deleted** this long after it is handed over."
                  type: integer
                  minimum: 1
                  maximum: 315360000
                accountName:
                  description: "The CloudAccount to build with. Default: the only one that fits."
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                providerAwsSpec:
                  description: Read when the provider is AWS.
                  type: object
                  properties:
                    region:
                      description: Any AWS region. Default `ap-northeast-2`.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                          message: must be an AWS region, such as eu-west-1
                    sshKey:
                      description: The name of an EC2 key pair in that region.
                      type: string
                      maxLength: 255
                    masterType:
                      description: The instance type of masters. Default `t3.medium`.
                      type: string
                      maxLength: 64
                    workerType:
                      description: The instance type of workers. Default `t3.medium`.
                      type: string
                      maxLength: 64
                    masterDiskSize:
                      description: The root volume of masters, in GiB. Default 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                    workerDiskSize:
                      description: The root volume of workers, in GiB. Default 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                providerVsphereSpec:
                  description: Read when the provider is vSphere.
                  type: object
                  properties:
                    podCidr:
                      description: The address range of pods. Default `10.0.0.0/16`.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    vcenterIp:
                      description: The address of vCenter, which must be the account's. It helps to choose the account.
                      type: string
                      maxLength: 1024
                    vcenterThumbprint:
                      description: The SHA-256 or SHA-1 digest that vCenter's certificate must have when the build starts, besides being trusted by the account.
                      type: string
                      maxLength: 1024
                    vcenterKcpIp:
                      description: The API server's IPv4 address, which kube-vip holds. Required.
                      type: string
                      maxLength: 1024
                    vcenterDataCenter:
                      description: "The datacenter. Here and below, a name or an inventory path. Default: the account's."
                      type: string
                      maxLength: 1024
                    vcenterDataStore:
                      description: "The datastore. Default: the account's."
                      type: string
                      maxLength: 1024
                    vcenterResourcePool:
                      description: "The resource pool, such as `cluster-1/Resources`. Default: the account's."
                      type: string
                      maxLength: 1024
                    vcenterFolder:
                      description: The folder for the VMs. Default `vm`, the datacenter's own.
                      type: string
                      maxLength: 1024
                    vcenterNetwork:
                      description: The port group, which must offer DHCP. Default `VM Network`.
                      type: string
                      maxLength: 1024
                    vcenterTemplate:
                      description: "The template to clone, which must hold the claimed version. Default: the account's image for it."
                      type: string
                      maxLength: 1024
                    vcenterCpuNum:
                      description: CPUs of each VM. Default 2.
                      type: integer
                      minimum: 2
                    vcenterMemSize:
                      description: Memory of each VM, in MiB. Default 4096.
                      type: integer
                      minimum: 2048
                    vcenterDiskSize:
                      description: The first disk of each VM, in GiB. Default 20, or the template's if that is larger.
                      type: integer
                      minimum: 20
                    vmPassword:
                      description: "The root password on the console. Whoever reads the claim can read it. Default: a random one, in Secret `<clusterName>-vm-password`."
                      type: string
                      maxLength: 1024
                providerHarvesterSpec:
                  description: "Read when the provider is Harvester. Default: the account's templates."
                  type: object
                  properties:
                    clusterTemplate:
                      description: A HarvesterClusterTemplate in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    masterTemplate:
                      description: The HarvesterMachineTemplate of masters, in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    workerTemplate:
                      description: The HarvesterMachineTemplate of workers, in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
            status:
              type: object
              properties:
                phase:
                  description: An approver writes Approved or Rejected. `Admitted` is read as Awaiting, and `ClusterDeleted` as `Cluster Deleted`.
                  type: string
                  enum:
                    - Awaiting
                    - Admitted
                    - Approved
                    - Rejected
                    - Error
                    - ClusterDeleted
                    - Cluster Deleted
                reason:
                  description: Why it is in this phase. An approver's own text is kept.
                  type: string
                approvedGeneration:
                  description: The generation that was approved.
                  type: integer
                rejectedGeneration:
                  description: The generation that was rejected. A later one asks again.
                  type: integer
                clusterId:
                  description: The `spec.id` of the ProvisionedCluster made for this claim.
                  type: string
                needsApprover:
                  description: It came from a backup or another hub, so `autoApprove` does not apply to it.
                  type: boolean
                observedUID:
                  description: The UID of the object that this status was written for. It differs after a restore.
                  type: string
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterupdateclaims.claim.tmax.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: claim.tmax.io
  scope: Namespaced
  names:
    kind: ClusterUpdateClaim
    listKind: ClusterUpdateClaimList
    plural: clusterupdateclaims
    singular: clusterupdateclaim
    shortNames:
      - cuc
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Cluster
          jsonPath: .spec.clusterName
          type: string
        - name: masternum
          jsonPath: .spec.updatedMasterNum
          type: integer
        - name: workernum
          jsonPath: .spec.updatedWorkerNum
          type: integer
        - name: Version
          jsonPath: .spec.updatedVersion
          type: string
        - name: Status
          jsonPath: .status.phase
          type: string
        - name: Reason
          jsonPath: .status.reason
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A team's request to scale or upgrade its cluster, which is applied once if an approver agrees.
          type: object
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.?status.?phase.orValue('') != 'Approved' || self.spec == oldSelf.spec
              message: an update claim cannot be modified after approval; make a new one
            - rule: "!oldSelf.?status.?appliedAt.hasValue() || self.?status.?phase.orValue('') == 'Approved'"
              message: this update claim has been applied; make another to change the cluster back
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterName
              x-kubernetes-validations:
                - rule: has(self.updatedMasterNum) || has(self.updatedWorkerNum) || has(self.updatedVersion)
                  message: it changes nothing; set updatedMasterNum, updatedWorkerNum or updatedVersion
              properties:
                clusterName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: A cluster that was claimed in this namespace.
                updatedMasterNum:
                  description: "The new number of masters: an odd one."
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: cannot be an even number, because etcd needs a majority; use 1, 3 or 5
                updatedWorkerNum:
                  description: The new number of workers.
                  type: integer
                  minimum: 1
                  maximum: 500
                updatedVersion:
                  description: The version to upgrade to. It may be several minors ahead.
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
            status:
              type: object
              properties:
                phase:
                  description: An approver writes Approved or Rejected. Slipway never writes `Cluster Deleted`.
                  type: string
                  enum:
                    - Awaiting
                    - Approved
                    - Rejected
                    - Error
                    - Cluster Deleted
                reason:
                  description: Why it is in this phase. An approver's own text is kept.
                  type: string
                currentMasterNum:
                  description: The cluster's when the claim was made or last edited.
                  type: integer
                currentWorkerNum:
                  description: The same.
                  type: integer
                currentVersion:
                  description: The same.
                  type: string
                approvedAt:
                  description: Its place in the queue.
                  type: string
                  format: date-time
                appliedAt:
                  description: When it was written into the cluster's spec.
                  type: string
                  format: date-time
                completedAt:
                  description: When the cluster had all that it asks for.
                  type: string
                  format: date-time
                needsApprover:
                  description: It came from a backup or another hub, so `autoApprove` does not apply to it.
                  type: boolean
                observedUID:
                  description: The UID of the object that this status was written for. It differs after a restore.
                  type: string
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cloudaccounts.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: slipway.dev
  scope: Cluster
  names:
    kind: CloudAccount
    listKind: CloudAccountList
    plural: cloudaccounts
    singular: cloudaccount
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Provider
          jsonPath: .spec.provider
          type: string
        - name: Namespaces
          jsonPath: .spec.allowedNamespaces
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: "An administrator's account on a platform: access, who may use it, and what its clusters are made of."
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - provider
              x-kubernetes-validations:
                - rule: self.provider != 'AWS' || size(self.?images.orValue([])) > 0
                  message: an account on AWS needs at least one entry in images
                - rule: self.provider == 'AWS' || !has(self.images) || self.images.all(image, has(image.name))
                  message: only AWS has image ids; give each image a name
                - rule: self.provider != 'vSphere' || has(self.vsphere) && has(self.credentialsSecretRef)
                  message: an account on vSphere needs vsphere.server and credentialsSecretRef
                - rule: self.provider == oldSelf.provider
                  message: the provider of an account cannot be changed; make another account
              properties:
                provider:
                  type: string
                  enum:
                    - AWS
                    - vSphere
                    - Harvester
                  description: The platform that this account is on.
                allowedNamespaces:
                  description: The namespaces whose claims may use it, or `*`. Absent means none.
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        message: must be the name of a namespace, or "*" for all
                credentialsSecretRef:
                  description: On AWS it holds `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`, and the default is the worker's own credentials. On vSphere it holds `username` and `password`, and on Harvester `kubeconfig`.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                      description: A Secret in `slipway-system`.
                apiProxyURL:
                  description: An HTTP CONNECT proxy through which the hub reaches the API servers of its clusters.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^https?:\/\/[^\s]+$')
                      message: must be a URL, such as http://proxy.example:3128
                registration:
                  description: What its clusters register with.
                  default: {}
                  type: object
                  properties:
                    region:
                      description: "Default: the AWS region, the vSphere datacenter, or on Harvester the account's name."
                      type: string
                    cloudArea:
                      default: public
                      description: The cloud area.
                      type: string
                      enum:
                        - private
                        - public
                    labels:
                      description: Labels of the Cluster.
                      type: object
                      additionalProperties:
                        type: string
                images:
                  description: A machine image for each Kubernetes version. The first entry that fits is used. Required on AWS.
                  maxItems: 500
                  type: array
                  items:
                    type: object
                    required:
                      - version
                    x-kubernetes-validations:
                      - rule: has(self.id) != has(self.name)
                        message: set exactly one of id and name
                    properties:
                      version:
                        type: string
                        maxLength: 16
                        x-kubernetes-validations:
                          - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                            message: must be a full Kubernetes version, such as v1.34.3
                        description: The Kubernetes version that the image holds.
                      id:
                        description: "On AWS: an AMI id."
                        type: string
                        minLength: 1
                        maxLength: 255
                      name:
                        description: An AMI name, in which `*` matches anything and the newest match is used; a vSphere template; or a Harvester image.
                        type: string
                        minLength: 1
                        maxLength: 255
                      owner:
                        default: self
                        description: "On AWS: the account whose images `name` is looked up in."
                        type: string
                        minLength: 1
                        maxLength: 64
                      region:
                        description: "On AWS: use this entry only in one region."
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                            message: must be an AWS region, such as eu-west-1
                machines:
                  description: What to add to the boot of each machine.
                  type: object
                  properties:
                    kubeadm:
                      description: Overrides of kubeadm's configuration. Objects are merged, lists are appended to, and other values replace Slipway's.
                      type: object
                      properties:
                        clusterConfiguration:
                          description: Merged into the ClusterConfiguration.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        initConfiguration:
                          description: Merged into the InitConfiguration of the first master.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        joinConfiguration:
                          description: Merged into the JoinConfiguration of every other machine.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kubeletConfiguration:
                          description: Merged into the KubeletConfiguration.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kubeProxyConfiguration:
                          description: Merged into the KubeProxyConfiguration.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    files:
                      description: Written on every machine before any command runs.
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        required:
                          - path
                          - content
                        properties:
                          path:
                            type: string
                            maxLength: 1024
                            x-kubernetes-validations:
                              - rule: self.matches(r'^\/[^\n]+$')
                                message: must be an absolute path
                            description: Where to write it.
                          content:
                            type: string
                            description: Its text.
                          permissions:
                            default: "0644"
                            description: Its mode.
                            type: string
                            maxLength: 4
                            x-kubernetes-validations:
                              - rule: self.matches(r'^0[0-7]{3}$')
                                message: must be four octal digits in quotes, such as "0644"
                    preKubeadmCommands:
                      description: Bash lines to run before kubeadm. One that fails ends the boot.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                    postKubeadmCommands:
                      description: Bash lines to run after kubeadm.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                addons:
                  description: Applied in order once the machines have joined. Nodes need a network plugin to become Ready.
                  maxItems: 50
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: has(self.manifest) != has(self.secretRef)
                        message: set exactly one of manifest and secretRef
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                        description: Names the add-on in status and errors.
                      manifest:
                        description: YAML documents, in whose values `${slipway.…}` variables are filled in.
                        type: string
                      secretRef:
                        description: The same from a Secret, for a manifest that is large or confidential.
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                            description: A Secret in `slipway-system`.
                          key:
                            default: value
                            description: The key to read.
                            type: string
                            maxLength: 253
                externalCloudProvider:
                  description: Starts kubelets with `cloud-provider=external`. An add-on must then install the cloud controller.
                  type: boolean
                publishInfrastructure:
                  description: Also puts each cluster's Infrastructure into that cluster, as `cluster`. Some Helm charts then take it for OpenShift.
                  type: boolean
                operations:
                  description: How its clusters are changed and repaired.
                  type: object
                  properties:
                    maxSurge:
                      description: Extra workers while they are replaced. Default 1.
                      type: integer
                      minimum: 1
                      maximum: 25
                    joinTimeoutSeconds:
                      description: For a machine to join, and again to become healthy. Default 1200.
                      type: integer
                      minimum: 1
                      maximum: 2400
                    drainTimeoutSeconds:
                      description: For a machine's pods to leave. Default 1800.
                      type: integer
                      minimum: 1
                      maximum: 86400
                    repairAfterSeconds:
                      description: How long a machine may be unhealthy. Default 300.
                      type: integer
                      minimum: 1
                      maximum: 604800
                    maxRepairsPerDay:
                      description: 0 switches repair off. Default 5.
                      type: integer
                      minimum: 0
                      maximum: 500
                    maxUnhealthy:
                      description: With more unhealthy machines than this, none is repaired. A number, or a percentage that counts as at least 1. Default 30%.
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                          message: must be a whole number from 1, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    ignoreRemovedAPIs:
                      description: APIs whose use does not stop an upgrade, as its refusal names them.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        maxLength: 320
                limits:
                  description: What a namespace may have in this account. The first entry that names it counts.
                  maxItems: 50
                  type: array
                  items:
                    type: object
                    required:
                      - namespaces
                    x-kubernetes-validations:
                      - rule: "!self.?autoApprove.orValue(false) || has(self.machines)"
                        message: autoApprove would approve anything; set machines as well
                    properties:
                      namespaces:
                        maxItems: 200
                        type: array
                        description: Each of these has the limit to itself. `*` means any.
                        items:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                              message: must be the name of a namespace, or "*" for all
                      clusters:
                        description: The most clusters.
                        type: integer
                        minimum: 0
                      machines:
                        description: The most masters and workers in them. A surge does not count.
                        type: integer
                        minimum: 0
                      autoApprove:
                        description: Approves claims and update claims that stay within both.
                        type: boolean
                aws:
                  description: Read when the provider is AWS.
                  default: {}
                  type: object
                  properties:
                    roleARN:
                      description: A role to assume for every call.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role\/.+$')
                          message: must be the ARN of an IAM role
                    externalID:
                      description: The external id that the role asks for.
                      type: string
                      maxLength: 1224
                    endpoint:
                      description: Replaces the endpoint of every AWS service, for Slipway and for booting machines.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^https?:\/\/[^\s]+$')
                          message: must be a URL, such as http://proxy.example:3128
                    network:
                      description: Copied into each cluster when it is approved. Later edits affect only new clusters.
                      default: {}
                      type: object
                      x-kubernetes-validations:
                        - rule: "!has(self.cidr) || self.cidr.matches('/(1[6-9]|2[0-3])$')"
                          message: cidr must be between /16 and /23, to hold six subnets
                        - rule: "!has(self.existingVPC) || self.balancerScheme == 'internal' || has(self.existingVPC.publicSubnetIDs) && size(self.existingVPC.publicSubnetIDs) > 0"
                          message: an internet-facing balancer needs existingVPC.publicSubnetIDs; list them, or set balancerScheme to internal
                        - rule: has(self.existingVPC) || !has(self.balancerScheme) || self.balancerScheme != 'internal'
                          message: nothing could reach an internal balancer in a new VPC; set existingVPC to one that the hub or its proxy reaches
                      properties:
                        existingVPC:
                          description: Build in this VPC, which is never changed or deleted. `cidr` and `natGateways` are then not used.
                          type: object
                          required:
                            - id
                            - privateSubnetIDs
                          properties:
                            id:
                              type: string
                              maxLength: 32
                              x-kubernetes-validations:
                                - rule: self.matches(r'^vpc-[0-9a-f]+$')
                                  message: must be a VPC id, such as vpc-0a1b2c3d
                              description: The VPC's id.
                            privateSubnetIDs:
                              minItems: 1
                              maxItems: 6
                              type: array
                              description: Subnets for machines, one a zone, each with a way out to the internet.
                              items:
                                type: string
                                maxLength: 32
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^subnet-[0-9a-f]+$')
                                    message: must be a subnet id, such as subnet-0a1b2c3d
                            publicSubnetIDs:
                              description: Subnets for an internet-facing balancer, in the same zones.
                              maxItems: 6
                              type: array
                              items:
                                type: string
                                maxLength: 32
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^subnet-[0-9a-f]+$')
                                    message: must be a subnet id, such as subnet-0a1b2c3d
                        cidr:
                          default: 10.0.0.0/16
                          description: "The range of the VPC made for each cluster: /16 to /23."
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                              message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                        natGateways:
                          default: 1
                          description: NAT gateways for each cluster, at most one a zone. Each takes an Elastic IP.
                          type: integer
                          minimum: 1
                          maximum: 3
                        balancerScheme:
                          default: internet-facing
                          description: Whether the API server's balancer has public addresses.
                          type: string
                          enum:
                            - internet-facing
                            - internal
                        podCIDR:
                          default: 192.168.0.0/16
                          description: The address range of pods.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                              message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                        serviceCIDR:
                          default: 10.96.0.0/12
                          description: The address range of Services.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                              message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    allowedCIDRs:
                      default:
                        - 0.0.0.0/0
                      description: Who may reach the API server, besides its own nodes. It must include the hub, or its proxy.
                      maxItems: 50
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    nodePortCIDRs:
                      default: []
                      description: Who may reach NodePorts from outside the cluster.
                      maxItems: 50
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    sshCIDRs:
                      default: []
                      description: Who may reach port 22 of the machines.
                      maxItems: 50
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    instanceProfiles:
                      description: IAM instance profiles, which must exist. A machine fetches its boot data with its profile.
                      default: {}
                      type: object
                      properties:
                        master:
                          default: slipway-master
                          description: The profile of masters.
                          type: string
                          minLength: 1
                          maxLength: 128
                        worker:
                          default: slipway-worker
                          description: The profile of workers.
                          type: string
                          minLength: 1
                          maxLength: 128
                vsphere:
                  description: Required when the provider is vSphere.
                  type: object
                  required:
                    - server
                  x-kubernetes-validations:
                    - rule: "!(has(self.thumbprint) && has(self.caBundle))"
                      message: set thumbprint or caBundle, not both
                  properties:
                    server:
                      type: string
                      maxLength: 260
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?$')
                          message: must be a host name or an IPv4 address, with an optional port, such as vcenter.example
                      description: The only vCenter to which this account's password is ever sent.
                    thumbprint:
                      description: Trust only the certificate with this SHA-256 or SHA-1 digest.
                      type: string
                      maxLength: 200
                      x-kubernetes-validations:
                        - rule: self.matches(r'^([0-9A-Fa-f]{2}:?){20}(([0-9A-Fa-f]{2}:?){12})?$')
                          message: "must be the SHA-256 or SHA-1 digest of vCenter's certificate: hexadecimal digits and colons, and nothing else"
                    caBundle:
                      description: Trust these authorities, in PEM. With neither this nor `thumbprint`, the worker's own are trusted.
                      type: string
                      maxLength: 65536
                    datacenter:
                      description: The datacenter of claims that name none.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    datastore:
                      description: The datastore of claims that name none.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    resourcePool:
                      description: The resource pool of claims that name none.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    apiAddressRanges:
                      description: "The CIDR ranges in which a claim's `vcenterKcpIp` must lie: on the machines' subnet, and outside DHCP. Default: anywhere."
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    serviceCIDR:
                      default: 10.96.0.0/12
                      description: The address range of Services.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    kubeVipImage:
                      default: ghcr.io/kube-vip/kube-vip:v0.8.9
                      description: The image that holds the API server's address on the masters.
                      type: string
                      minLength: 1
                      maxLength: 512
                harvester:
                  description: Read when the provider is Harvester.
                  type: object
                  properties:
                    clusterTemplate:
                      description: A HarvesterClusterTemplate in `slipway-system`, for claims that name none.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    masterTemplate:
                      description: The HarvesterMachineTemplate of masters, in `slipway-system`, for claims that name none.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    workerTemplate:
                      description: The HarvesterMachineTemplate of workers, in `slipway-system`, for claims that name none.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    targetNamespaces:
                      default:
                        - "*"
                      description: The namespaces of Harvester that a template's `targetNamespace` may name, or `*`.
                      maxItems: 1000
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                            message: must be the name of a namespace, or "*" for all
                    podCIDR:
                      default: 10.244.0.0/16
                      description: The address range of pods.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    serviceCIDR:
                      default: 10.96.0.0/12
                      description: The address range of Services.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: provisionedclusters.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: slipway.dev
  scope: Namespaced
  names:
    kind: ProvisionedCluster
    listKind: ProvisionedClusterList
    plural: provisionedclusters
    singular: provisionedcluster
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          jsonPath: .spec.provider
          type: string
        - name: Version
          jsonPath: .spec.version
          type: string
        - name: Masters
          jsonPath: .spec.masterNum
          type: integer
        - name: Workers
          jsonPath: .spec.workerNum
          type: integer
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: Endpoint
          jsonPath: .status.endpoint
          type: string
          priority: 1
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A cluster that Slipway builds for an approved claim. Deleting it tears the cluster down.
          type: object
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.?status.?version.hasValue() || self.spec == oldSelf.spec
              message: the spec of a ProvisionedCluster cannot be changed before it is built; wait until it has a status.version
            - rule: self.spec.version == oldSelf.spec.version || !oldSelf.?status.?controlPlaneVersion.hasValue() || int(self.spec.version.split('.')[1]) * 10000 + int(self.spec.version.split('.')[2]) >= int(oldSelf.status.controlPlaneVersion.split('.')[1]) * 10000 + int(oldSelf.status.controlPlaneVersion.split('.')[2])
              message: a cluster cannot be downgraded; set spec.version to status.controlPlaneVersion or later
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - clusterName
                - version
                - provider
                - masterNum
                - workerNum
                - accountName
                - id
                - claim
              x-kubernetes-validations:
                - rule: "(self.?clusterName.hasValue() ? oldSelf.?clusterName.hasValue() && self.clusterName == oldSelf.clusterName : !oldSelf.?clusterName.hasValue()) && (self.?provider.hasValue() ? oldSelf.?provider.hasValue() && self.provider == oldSelf.provider : !oldSelf.?provider.hasValue()) && (self.?id.hasValue() ? oldSelf.?id.hasValue() && self.id == oldSelf.id : !oldSelf.?id.hasValue()) && (self.?accountName.hasValue() ? oldSelf.?accountName.hasValue() && self.accountName == oldSelf.accountName : !oldSelf.?accountName.hasValue()) && (self.?claim.hasValue() ? oldSelf.?claim.hasValue() && self.claim == oldSelf.claim : !oldSelf.?claim.hasValue()) && (self.?awsNetwork.hasValue() ? oldSelf.?awsNetwork.hasValue() && self.awsNetwork == oldSelf.awsNetwork : !oldSelf.?awsNetwork.hasValue()) && (self.?ranges.hasValue() ? oldSelf.?ranges.hasValue() && self.ranges == oldSelf.ranges : !oldSelf.?ranges.hasValue()) && (self.?providerHarvesterSpec.hasValue() ? oldSelf.?providerHarvesterSpec.hasValue() && self.providerHarvesterSpec == oldSelf.providerHarvesterSpec : !oldSelf.?providerHarvesterSpec.hasValue())"
                  message: clusterName, provider, id, accountName, claim, awsNetwork, ranges, providerHarvesterSpec cannot be changed; claim a new cluster instead
                - rule: "(self.?providerAwsSpec.?region.hasValue() ? oldSelf.?providerAwsSpec.?region.hasValue() && self.providerAwsSpec.region == oldSelf.providerAwsSpec.region : !oldSelf.?providerAwsSpec.?region.hasValue())"
                  message: region in providerAwsSpec cannot be changed; claim a new cluster instead
                - rule: "(self.?providerVsphereSpec.?podCidr.hasValue() ? oldSelf.?providerVsphereSpec.?podCidr.hasValue() && self.providerVsphereSpec.podCidr == oldSelf.providerVsphereSpec.podCidr : !oldSelf.?providerVsphereSpec.?podCidr.hasValue()) && (self.?providerVsphereSpec.?vcenterIp.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterIp.hasValue() && self.providerVsphereSpec.vcenterIp == oldSelf.providerVsphereSpec.vcenterIp : !oldSelf.?providerVsphereSpec.?vcenterIp.hasValue()) && (self.?providerVsphereSpec.?vcenterThumbprint.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterThumbprint.hasValue() && self.providerVsphereSpec.vcenterThumbprint == oldSelf.providerVsphereSpec.vcenterThumbprint : !oldSelf.?providerVsphereSpec.?vcenterThumbprint.hasValue()) && (self.?providerVsphereSpec.?vcenterKcpIp.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterKcpIp.hasValue() && self.providerVsphereSpec.vcenterKcpIp == oldSelf.providerVsphereSpec.vcenterKcpIp : !oldSelf.?providerVsphereSpec.?vcenterKcpIp.hasValue()) && (self.?providerVsphereSpec.?vcenterDataCenter.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterDataCenter.hasValue() && self.providerVsphereSpec.vcenterDataCenter == oldSelf.providerVsphereSpec.vcenterDataCenter : !oldSelf.?providerVsphereSpec.?vcenterDataCenter.hasValue()) && (self.?providerVsphereSpec.?vcenterDataStore.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterDataStore.hasValue() && self.providerVsphereSpec.vcenterDataStore == oldSelf.providerVsphereSpec.vcenterDataStore : !oldSelf.?providerVsphereSpec.?vcenterDataStore.hasValue()) && (self.?providerVsphereSpec.?vcenterResourcePool.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterResourcePool.hasValue() && self.providerVsphereSpec.vcenterResourcePool == oldSelf.providerVsphereSpec.vcenterResourcePool : !oldSelf.?providerVsphereSpec.?vcenterResourcePool.hasValue()) && (self.?providerVsphereSpec.?vcenterFolder.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterFolder.hasValue() && self.providerVsphereSpec.vcenterFolder == oldSelf.providerVsphereSpec.vcenterFolder : !oldSelf.?providerVsphereSpec.?vcenterFolder.hasValue()) && (self.?providerVsphereSpec.?vcenterNetwork.hasValue() ? oldSelf.?providerVsphereSpec.?vcenterNetwork.hasValue() && self.providerVsphereSpec.vcenterNetwork == oldSelf.providerVsphereSpec.vcenterNetwork : !oldSelf.?providerVsphereSpec.?vcenterNetwork.hasValue()) && (self.?providerVsphereSpec.?vmPassword.hasValue() ? oldSelf.?providerVsphereSpec.?vmPassword.hasValue() && self.providerVsphereSpec.vmPassword == oldSelf.providerVsphereSpec.vmPassword : !oldSelf.?providerVsphereSpec.?vmPassword.hasValue())"
                  message: podCidr, vcenterIp, vcenterThumbprint, vcenterKcpIp, vcenterDataCenter, vcenterDataStore, vcenterResourcePool, vcenterFolder, vcenterNetwork, vmPassword in providerVsphereSpec cannot be changed; claim a new cluster instead
                - rule: "(self.?harvester.?cluster.hasValue() ? oldSelf.?harvester.?cluster.hasValue() && self.harvester.cluster == oldSelf.harvester.cluster : !oldSelf.?harvester.?cluster.hasValue())"
                  message: cluster in harvester cannot be changed; claim a new cluster instead
              properties:
                clusterName:
                  type: string
                  maxLength: 47
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                      message: must start with a letter and hold only lower-case letters, digits and "-"
                  description: The name of the cluster, unique in this namespace.
                version:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
                  description: The Kubernetes version. The account needs an image for it.
                provider:
                  type: string
                  enum:
                    - AWS
                    - vSphere
                    - Harvester
                  description: Where to build.
                masterNum:
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: cannot be an even number, because etcd needs a majority; use 1, 3 or 5
                  description: "Control-plane machines: an odd number."
                workerNum:
                  type: integer
                  minimum: 1
                  maximum: 500
                  description: Worker machines.
                lifetimeSeconds:
                  description: "For a throwaway cluster: it is **deleted** this long after it is handed over."
                  type: integer
                  minimum: 1
                  maximum: 315360000
                accountName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The CloudAccount that it is built with.
                providerAwsSpec:
                  description: The claim's.
                  type: object
                  properties:
                    region:
                      description: Any AWS region. Default `ap-northeast-2`.
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                          message: must be an AWS region, such as eu-west-1
                    sshKey:
                      description: The name of an EC2 key pair in that region.
                      type: string
                      maxLength: 255
                    masterType:
                      description: The instance type of masters. Default `t3.medium`.
                      type: string
                      maxLength: 64
                    workerType:
                      description: The instance type of workers. Default `t3.medium`.
                      type: string
                      maxLength: 64
                    masterDiskSize:
                      description: The root volume of masters, in GiB. Default 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                    workerDiskSize:
                      description: The root volume of workers, in GiB. Default 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                providerVsphereSpec:
                  description: The claim's, with the account's defaults and without the password.
                  type: object
                  properties:
                    podCidr:
                      description: The address range of pods. Default `10.0.0.0/16`.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    vcenterIp:
                      description: The address of vCenter, which must be the account's. It helps to choose the account.
                      type: string
                      maxLength: 1024
                    vcenterThumbprint:
                      description: The SHA-256 or SHA-1 digest that vCenter's certificate must have when the build starts, besides being trusted by the account.
                      type: string
                      maxLength: 1024
                    vcenterKcpIp:
                      description: The API server's IPv4 address, which kube-vip holds. Required.
                      type: string
                      maxLength: 1024
                    vcenterDataCenter:
                      description: "The datacenter. Here and below, a name or an inventory path. Default: the account's."
                      type: string
                      maxLength: 1024
                    vcenterDataStore:
                      description: "The datastore. Default: the account's."
                      type: string
                      maxLength: 1024
                    vcenterResourcePool:
                      description: "The resource pool, such as `cluster-1/Resources`. Default: the account's."
                      type: string
                      maxLength: 1024
                    vcenterFolder:
                      description: The folder for the VMs. Default `vm`, the datacenter's own.
                      type: string
                      maxLength: 1024
                    vcenterNetwork:
                      description: The port group, which must offer DHCP. Default `VM Network`.
                      type: string
                      maxLength: 1024
                    vcenterTemplate:
                      description: "The template to clone, which must hold the claimed version. Default: the account's image for it."
                      type: string
                      maxLength: 1024
                    vcenterCpuNum:
                      description: CPUs of each VM. Default 2.
                      type: integer
                      minimum: 2
                    vcenterMemSize:
                      description: Memory of each VM, in MiB. Default 4096.
                      type: integer
                      minimum: 2048
                    vcenterDiskSize:
                      description: The first disk of each VM, in GiB. Default 20, or the template's if that is larger.
                      type: integer
                      minimum: 20
                    vmPassword:
                      description: "The root password on the console. Whoever reads the claim can read it. Default: a random one, in Secret `<clusterName>-vm-password`."
                      type: string
                      maxLength: 1024
                providerHarvesterSpec:
                  description: The claim's.
                  type: object
                  properties:
                    clusterTemplate:
                      description: A HarvesterClusterTemplate in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    masterTemplate:
                      description: The HarvesterMachineTemplate of masters, in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    workerTemplate:
                      description: The HarvesterMachineTemplate of workers, in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                image:
                  description: An AMI id, a vSphere template or a Harvester image to use in place of the account's, for the version that it is set with.
                  type: string
                  minLength: 1
                  maxLength: 255
                operations:
                  description: Overrides the account's.
                  type: object
                  properties:
                    maxSurge:
                      description: Extra workers while they are replaced. Default 1.
                      type: integer
                      minimum: 1
                      maximum: 25
                    joinTimeoutSeconds:
                      description: For a machine to join, and again to become healthy. Default 1200.
                      type: integer
                      minimum: 1
                      maximum: 2400
                    drainTimeoutSeconds:
                      description: For a machine's pods to leave. Default 1800.
                      type: integer
                      minimum: 1
                      maximum: 86400
                    repairAfterSeconds:
                      description: How long a machine may be unhealthy. Default 300.
                      type: integer
                      minimum: 1
                      maximum: 604800
                    maxRepairsPerDay:
                      description: 0 switches repair off. Default 5.
                      type: integer
                      minimum: 0
                      maximum: 500
                    maxUnhealthy:
                      description: With more unhealthy machines than this, none is repaired. A number, or a percentage that counts as at least 1. Default 30%.
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                          message: must be a whole number from 1, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    ignoreRemovedAPIs:
                      description: APIs whose use does not stop an upgrade, as its refusal names them.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        maxLength: 320
                id:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]{16}$')
                      message: must be 16 lower-case letters and digits
                  description: Random, and minted once. Every name, tag and idempotency token in the cloud comes from it.
                claim:
                  type: object
                  required:
                    - name
                    - specDigest
                  description: The claim in this namespace that it is bound to.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                      description: The claim's name.
                    specDigest:
                      type: string
                      maxLength: 64
                      description: A digest of the spec that was approved.
                awsNetwork:
                  description: "On AWS: the account's `aws.network` at the time of approval."
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.cidr) || self.cidr.matches('/(1[6-9]|2[0-3])$')"
                      message: cidr must be between /16 and /23, to hold six subnets
                    - rule: "!has(self.existingVPC) || self.balancerScheme == 'internal' || has(self.existingVPC.publicSubnetIDs) && size(self.existingVPC.publicSubnetIDs) > 0"
                      message: an internet-facing balancer needs existingVPC.publicSubnetIDs; list them, or set balancerScheme to internal
                    - rule: has(self.existingVPC) || !has(self.balancerScheme) || self.balancerScheme != 'internal'
                      message: nothing could reach an internal balancer in a new VPC; set existingVPC to one that the hub or its proxy reaches
                  properties:
                    existingVPC:
                      description: Build in this VPC, which is never changed or deleted. `cidr` and `natGateways` are then not used.
                      type: object
                      required:
                        - id
                        - privateSubnetIDs
                      properties:
                        id:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches(r'^vpc-[0-9a-f]+$')
                              message: must be a VPC id, such as vpc-0a1b2c3d
                          description: The VPC's id.
                        privateSubnetIDs:
                          minItems: 1
                          maxItems: 6
                          type: array
                          description: Subnets for machines, one a zone, each with a way out to the internet.
                          items:
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: self.matches(r'^subnet-[0-9a-f]+$')
                                message: must be a subnet id, such as subnet-0a1b2c3d
                        publicSubnetIDs:
                          description: Subnets for an internet-facing balancer, in the same zones.
                          maxItems: 6
                          type: array
                          items:
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: self.matches(r'^subnet-[0-9a-f]+$')
                                message: must be a subnet id, such as subnet-0a1b2c3d
                    cidr:
                      default: 10.0.0.0/16
                      description: "The range of the VPC made for each cluster: /16 to /23."
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    natGateways:
                      default: 1
                      description: NAT gateways for each cluster, at most one a zone. Each takes an Elastic IP.
                      type: integer
                      minimum: 1
                      maximum: 3
                    balancerScheme:
                      default: internet-facing
                      description: Whether the API server's balancer has public addresses.
                      type: string
                      enum:
                        - internet-facing
                        - internal
                    podCIDR:
                      default: 192.168.0.0/16
                      description: The address range of pods.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    serviceCIDR:
                      default: 10.96.0.0/12
                      description: The address range of Services.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                ranges:
                  description: "Elsewhere: `podCIDR` and `serviceCIDR` at the time of approval."
                  type: object
                  required:
                    - podCIDR
                    - serviceCIDR
                  properties:
                    podCIDR:
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    serviceCIDR:
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                harvester:
                  description: "On Harvester: the `cluster`, `master` and `worker` templates at the time of approval."
                  type: object
                  required:
                    - cluster
                    - master
                    - worker
                  properties:
                    cluster:
                      type: object
                      required:
                        - identitySecret
                        - targetNamespace
                        - loadBalancerConfig
                      properties:
                        server:
                          description: "Written by Slipway: the server of the identity's kubeconfig."
                          type: string
                        identitySecret:
                          type: object
                          required:
                            - namespace
                            - name
                          description: A Secret on the hub whose key `kubeconfig` reaches Harvester.
                          properties:
                            namespace:
                              type: string
                              maxLength: 253
                              description: Another namespace must be allowed by the Secret's annotation `slipway.dev/shared-with`.
                            name:
                              type: string
                              maxLength: 253
                              description: Its name.
                        targetNamespace:
                          type: string
                          maxLength: 63
                          description: The namespace on Harvester. It is made if it is missing, and never deleted.
                        controlPlaneEndpoint:
                          description: "Written by Slipway: the balancer's address."
                          type: object
                          required:
                            - host
                            - port
                          properties:
                            host:
                              type: string
                              maxLength: 512
                              description: An empty host and `0.0.0.0` mean unset.
                            port:
                              type: integer
                              description: "6443."
                        loadBalancerConfig:
                          type: object
                          required:
                            - ipamType
                          description: The balancer in front of the masters.
                          properties:
                            ipamType:
                              type: string
                              enum:
                                - dhcp
                                - pool
                                - ippool
                              description: Where the address comes from. `ippool` means `pool`.
                            ipPoolRef:
                              description: "With `pool`: an IPPool on Harvester, which is never changed or deleted."
                              type: string
                              maxLength: 253
                            ipPool:
                              description: "With `pool` and no `ipPoolRef`: a pool to make for this cluster, and to delete with it."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: "The pool's network: `namespace/name`, or a name in the target namespace."
                                subnet:
                                  type: string
                                  description: Its IPv4 range.
                                gateway:
                                  type: string
                                  description: Its gateway.
                                rangeStart:
                                  description: The first address to give out.
                                  type: string
                                rangeEnd:
                                  description: The last.
                                  type: string
                            listeners:
                              description: Ports to forward to the masters, besides 6443. Edits reach the balancer.
                              maxItems: 100
                              type: array
                              items:
                                type: object
                                required:
                                  - name
                                  - port
                                  - protocol
                                  - backendPort
                                x-kubernetes-validations:
                                  - rule: self.protocol == 'TCP' && self.port == 6443 && self.backendPort == 6443 || self.name != 'api-server' && (self.protocol != 'TCP' || self.port != 6443 && self.backendPort != 6443)
                                    message: the name api-server and TCP port 6443 belong to the built-in listener; choose others
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    description: Names the listener.
                                  port:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the balancer's address.
                                  protocol:
                                    type: string
                                    enum:
                                      - TCP
                                      - UDP
                                    description: Its protocol.
                                  backendPort:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the masters.
                            description:
                              description: The balancer's description in Harvester.
                              type: string
                        updateCloudProviderConfig:
                          description: Puts a kubeconfig for Harvester's cloud provider into manifests. Five empty strings mean absent.
                          type: object
                          required:
                            - manifestsConfigMapNamespace
                            - manifestsConfigMapName
                            - manifestsConfigMapKey
                            - cloudConfigCredentialsSecretName
                            - cloudConfigCredentialsSecretKey
                          properties:
                            manifestsConfigMapNamespace:
                              type: string
                              maxLength: 253
                              description: A ConfigMap's namespace, on the hub.
                            manifestsConfigMapName:
                              type: string
                              maxLength: 253
                              description: Its name.
                            manifestsConfigMapKey:
                              type: string
                              maxLength: 253
                              description: The key that holds YAML documents.
                            cloudConfigCredentialsSecretName:
                              type: string
                              maxLength: 253
                              description: The Secret of `kube-system` among them. It is added if it is missing.
                            cloudConfigCredentialsSecretKey:
                              type: string
                              maxLength: 253
                              description: That Secret's key.
                    master:
                      type: object
                      required:
                        - cpu
                        - memory
                        - sshUser
                        - sshKeyPair
                        - networks
                        - volumes
                      properties:
                        cpu:
                          type: integer
                          description: Virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: A quantity, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to make, with the key and with sudo. Empty means only the image's own.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: A KeyPair on Harvester. Here and below, a name without `namespace/` is in the target namespace.
                        networks:
                          maxItems: 32
                          type: array
                          description: VM networks, with one interface each.
                          items:
                            type: string
                            maxLength: 512
                        volumes:
                          maxItems: 64
                          type: array
                          description: Disks.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` or `storageClass`."
                              imageName:
                                description: "With `image`: the image's display name or name."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "With `storageClass`: the class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: "A quantity, such as `40Gi`. Default: the image's size."
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: Lower boots first, and 0 means absent. With none at all, the order of the list counts.
                                type: integer
                                minimum: 0
                        failureDomain:
                          description: A zone of Harvester, or a host if its hosts have no zones. The owning Machine's wins.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Which of Harvester's hosts may run it, as for a Pod.
                          type: object
                          properties:
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              required:
                                - nodeSelectorTerms
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - weight
                                  - preference
                                properties:
                                  weight:
                                    type: integer
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                        workloadAffinity:
                          description: What it should run beside, as `podAffinity` for a Pod.
                          type: object
                          properties:
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - topologyKey
                                properties:
                                  topologyKey:
                                    type: string
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - weight
                                  - podAffinityTerm
                                properties:
                                  weight:
                                    type: integer
                                  podAffinityTerm:
                                    type: object
                                    required:
                                      - topologyKey
                                    properties:
                                      topologyKey:
                                        type: string
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              required:
                                                - key
                                                - operator
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              required:
                                                - key
                                                - operator
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                        providerID:
                          description: "Written by Slipway: `harvester://` and the UID of the VM."
                          type: string
                          maxLength: 512
                    worker:
                      type: object
                      required:
                        - cpu
                        - memory
                        - sshUser
                        - sshKeyPair
                        - networks
                        - volumes
                      properties:
                        cpu:
                          type: integer
                          description: Virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: A quantity, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to make, with the key and with sudo. Empty means only the image's own.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: A KeyPair on Harvester. Here and below, a name without `namespace/` is in the target namespace.
                        networks:
                          maxItems: 32
                          type: array
                          description: VM networks, with one interface each.
                          items:
                            type: string
                            maxLength: 512
                        volumes:
                          maxItems: 64
                          type: array
                          description: Disks.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` or `storageClass`."
                              imageName:
                                description: "With `image`: the image's display name or name."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "With `storageClass`: the class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: "A quantity, such as `40Gi`. Default: the image's size."
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: Lower boots first, and 0 means absent. With none at all, the order of the list counts.
                                type: integer
                                minimum: 0
                        failureDomain:
                          description: A zone of Harvester, or a host if its hosts have no zones. The owning Machine's wins.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Which of Harvester's hosts may run it, as for a Pod.
                          type: object
                          properties:
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              required:
                                - nodeSelectorTerms
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - weight
                                  - preference
                                properties:
                                  weight:
                                    type: integer
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                        workloadAffinity:
                          description: What it should run beside, as `podAffinity` for a Pod.
                          type: object
                          properties:
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - topologyKey
                                properties:
                                  topologyKey:
                                    type: string
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - weight
                                  - podAffinityTerm
                                properties:
                                  weight:
                                    type: integer
                                  podAffinityTerm:
                                    type: object
                                    required:
                                      - topologyKey
                                    properties:
                                      topologyKey:
                                        type: string
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              required:
                                                - key
                                                - operator
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              required:
                                                - key
                                                - operator
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                        providerID:
                          description: "Written by Slipway: `harvester://` and the UID of the VM."
                          type: string
                          maxLength: 512
            status:
              type: object
              properties:
                phase:
                  description: Ready once it is built and registered.
                  type: string
                  enum:
                    - Progressing
                    - Deleting
                    - Ready
                    - NotReady
                    - Paused
                    - Stalled
                endpoint:
                  description: The API server, as `host:port`.
                  type: string
                version:
                  description: The version that every machine has reached.
                  type: string
                controlPlaneVersion:
                  description: The newest master's. There is no way back from it.
                  type: string
                  maxLength: 16
                masterNum:
                  description: As of the last change that was completed.
                  type: integer
                workerNum:
                  description: The same.
                  type: integer
                image:
                  description: The image that new machines boot from.
                  type: string
                imageFor:
                  description: A digest of what that image was chosen for.
                  type: string
                snapshot:
                  description: The `place` of the latest etcd snapshot, and the `version` and `time` that it is of.
                  type: object
                  required:
                    - place
                    - version
                    - time
                  properties:
                    place:
                      type: string
                    version:
                      type: string
                    time:
                      type: string
                      format: date-time
                expiresAt:
                  description: When `lifetimeSeconds` are over.
                  type: string
                  format: date-time
                checkedAt:
                  description: When its machines were last looked at.
                  type: string
                  format: date-time
                readyNodes:
                  description: How many were Ready then. Another number brings another look.
                  type: integer
                reviewAt:
                  description: When a repair or a certificate is next due.
                  type: string
                  format: date-time
                repairs:
                  description: The `times` of the last day's repairs, since the last `retry`.
                  type: object
                  required:
                    - retry
                    - times
                  properties:
                    retry:
                      type: string
                    times:
                      type: array
                      items:
                        type: string
                        format: date-time
                outage:
                  description: Whether it has been out of reach, or had too many unhealthy machines. Repair counts from `endedAt`.
                  type: object
                  properties:
                    endedAt:
                      type: string
                      format: date-time
                nextOrdinals:
                  description: The numbers in the next names, so that none is used twice.
                  type: object
                  required:
                    - master
                    - worker
                  properties:
                    master:
                      type: integer
                    worker:
                      type: integer
                zones:
                  description: The zone of each `master` and `worker`. A machine that is lost leaves its zone here for its replacement.
                  type: object
                  required:
                    - master
                    - worker
                  properties:
                    master:
                      type: array
                      items:
                        type: string
                    worker:
                      type: array
                      items:
                        type: string
                platformID:
                  description: Which vCenter or Harvester it is on. Slipway does nothing for it on any other.
                  type: string
                restore:
                  description: Present while this record comes from a backup that may be out of date. No machine is changed until the spec matches the cluster, or a `retry` other than this one accepts the difference.
                  type: object
                  properties:
                    retry:
                      type: string
                observedUID:
                  description: The UID of the object that this status was written for. It differs after a restore.
                  type: string
                machines:
                  description: Every machine.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - role
                      - phase
                    properties:
                      name:
                        type: string
                        description: Unique in the cluster. A replacement gets a new name.
                      role:
                        type: string
                        enum:
                          - master
                          - worker
                        description: What it is for.
                      phase:
                        type: string
                        enum:
                          - Planned
                          - Booting
                          - Joined
                          - Failed
                          - Draining
                          - Removing
                        description: A machine is recorded as Planned before it is made. One that is Draining may yet stay.
                      version:
                        description: Its Kubernetes version.
                        type: string
                      shape:
                        description: A digest of its size, and of any image that the spec names.
                        type: string
                      since:
                        description: When it began to boot or to drain.
                        type: string
                        format: date-time
                      joinedAt:
                        description: When it became a node.
                        type: string
                        format: date-time
                      unhealthySince:
                        description: Repair counts from here.
                        type: string
                        format: date-time
                      renewsAt:
                        description: When a master is replaced for the sake of its certificates.
                        type: string
                        format: date-time
                      providerID:
                        description: Pairs the machine with its Node.
                        type: string
                      nodeName:
                        description: The name of its Node.
                        type: string
                      address:
                        description: Its private address.
                        type: string
                      zone:
                        description: Its availability zone on AWS, or its host's zone on Harvester.
                        type: string
                lastError:
                  description: Why the current step is being retried, or is slow.
                  type: string
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetupgrades.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: slipway.dev
  scope: Cluster
  names:
    kind: FleetUpgrade
    listKind: FleetUpgradeList
    plural: fleetupgrades
    singular: fleetupgrade
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Version
          jsonPath: .spec.version
          type: string
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: Stage
          jsonPath: .status.stage
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: Takes selected clusters to a Kubernetes version, in stages.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - version
              properties:
                version:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
                  description: The version to take the clusters to. One that is newer stays as it is.
                clusters:
                  description: Of the Clusters that Slipway built. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold. Absent means all.
                  type: object
                  properties:
                    names:
                      minItems: 1
                      maxItems: 2000
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    regions:
                      minItems: 1
                      maxItems: 1000
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      maxItems: 20
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values, and Exists and DoesNotExist take none
                        properties:
                          key:
                            type: string
                            maxLength: 317
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            maxItems: 100
                            type: array
                            items:
                              type: string
                              maxLength: 63
                stages:
                  description: As in a Distribution's `spec.rollout`.
                  maxItems: 50
                  type: array
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.name == b.name))
                      message: two stages have the same name; rename one
                    - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                      message: a stage without clusters takes all that are left; put it last, or select its clusters
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and "-"
                        description: Shown in status, and named in an approval.
                      clusters:
                        description: Its clusters, less those of earlier stages. By `names`, `regions`, `matchLabels` and `matchExpressions`; all that are given must hold. Absent means all that are left.
                        type: object
                        properties:
                          names:
                            minItems: 1
                            maxItems: 2000
                            type: array
                            items:
                              type: string
                              maxLength: 253
                          regions:
                            minItems: 1
                            maxItems: 1000
                            type: array
                            items:
                              type: string
                              maxLength: 253
                          matchLabels:
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            maxItems: 20
                            type: array
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              x-kubernetes-validations:
                                - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                  message: In and NotIn need values, and Exists and DoesNotExist take none
                              properties:
                                key:
                                  type: string
                                  maxLength: 317
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  maxItems: 100
                                  type: array
                                  items:
                                    type: string
                                    maxLength: 63
                      maxConcurrent:
                        description: How many of them may be updating at once, or a percentage. Absent means all.
                        maxLength: 8
                        x-kubernetes-validations:
                          - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                            message: must be a whole number from 1, without quotes, or a percentage such as 25%
                        x-kubernetes-int-or-string: true
                      soakSeconds:
                        description: How long all of them must stay healthy before the next stage.
                        type: integer
                        minimum: 0
                        maximum: 2592000
                      requireApproval:
                        description: Waits for `slipway approve` before it starts, for each revision or version.
                        type: boolean
                maxFailures:
                  default: 0
                  description: How many clusters may fail without stopping it, or a percentage of all.
                  maxLength: 8
                  x-kubernetes-validations:
                    - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                      message: must be a whole number from 0, without quotes, or a percentage such as 25%
                  x-kubernetes-int-or-string: true
                progressDeadlineSeconds:
                  default: 600
                  description: A cluster has failed if, once its upgrade has begun, it or one of its Applications is unhealthy for this long.
                  type: integer
                  minimum: 1
                  maximum: 2592000
                windows:
                  description: When a cluster's upgrade may begin. Absent means at any time.
                  minItems: 1
                  maxItems: 50
                  type: array
                  items:
                    type: object
                    required:
                      - start
                      - end
                    properties:
                      days:
                        description: The days on which it opens. Absent means all.
                        minItems: 1
                        maxItems: 7
                        type: array
                        items:
                          type: string
                          enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                      start:
                        type: string
                        maxLength: 5
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([01]?[0-9]|2[0-3]):[0-5][0-9]$')
                            message: must be a time of day in quotes, such as "22:30"
                        description: When it opens.
                      end:
                        type: string
                        maxLength: 5
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([01]?[0-9]|2[0-3]):[0-5][0-9]$')
                            message: must be a time of day in quotes, such as "22:30"
                        description: "When it closes: on the next day, unless this is later than `start`."
                timeZone:
                  default: UTC
                  description: "Of the windows: a name such as `Europe/Oslo`."
                  type: string
                  maxLength: 64
            status:
              type: object
              properties:
                phase:
                  description: Complete holds until the spec changes, and Failed until that or a retry.
                  type: string
                  enum:
                    - Progressing
                    - Complete
                    - Failed
                version:
                  description: The version that this progress is towards.
                  type: string
                attempt:
                  description: A digest of the spec, the last retry and the skips.
                  type: string
                passed:
                  description: The stages that it has passed.
                  type: array
                  items:
                    type: string
                stage:
                  description: The stage that it is in, or failed in.
                  type: string
                step:
                  description: What that stage is doing.
                  type: string
                  enum:
                    - AwaitingApproval
                    - Updating
                    - Soaking
                soakingSince:
                  description: When all of the stage's clusters were healthy.
                  type: string
                  format: date-time
                waitingFor:
                  description: Up to 100 clusters that hold it up.
                  type: array
                  items:
                    type: string
                cause:
                  description: Why it failed.
                  type: string
                clusters:
                  description: The `names` of clusters that have one `stage`, `state` and `message`, and `since` when they are Unhealthy.
                  type: array
                  items:
                    type: object
                    required:
                      - names
                      - stage
                      - state
                    properties:
                      names:
                        type: array
                        items:
                          type: string
                      stage:
                        type: string
                      state:
                        type: string
                        enum:
                          - Waiting
                          - Queued
                          - Unavailable
                          - Upgrading
                          - Unhealthy
                          - Upgraded
                          - Failed
                          - Skipped
                      since:
                        type: string
                        format: date-time
                      message:
                        type: string
                approvals:
                  description: "Written by an approver: a `version`, and the `stage` that it may enter."
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    required:
                      - version
                      - stage
                    properties:
                      version:
                        type: string
                        maxLength: 16
                      stage:
                        type: string
                        maxLength: 63
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvesterclusters.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: HarvesterCluster
    listKind: HarvesterClusterList
    plural: harvesterclusters
    singular: harvestercluster
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.ready
          type: string
        - name: Server
          jsonPath: .spec.server
          type: string
        - name: ControlPlaneEndpoint
          jsonPath: .spec.controlPlaneEndpoint.host
          type: string
          priority: 1
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: What a Cluster API cluster has on Harvester, apart from its machines.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - identitySecret
                - targetNamespace
                - loadBalancerConfig
              x-kubernetes-validations:
                - rule: self.identitySecret.name != '' && self.identitySecret.__namespace__ != ''
                  message: identitySecret needs a namespace and a name
                - rule: self.targetNamespace.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                  message: targetNamespace must be the name of a namespace
                - rule: self.loadBalancerConfig.ipamType == 'dhcp' || self.loadBalancerConfig.?ipPoolRef.orValue('') != '' || has(self.loadBalancerConfig.ipPool)
                  message: an address from a pool needs loadBalancerConfig.ipPoolRef or ipPool; set one, or set ipamType to dhcp
                - rule: self.targetNamespace == oldSelf.targetNamespace
                  message: targetNamespace cannot be changed, since what was made there cannot move
              properties:
                server:
                  description: "Written by Slipway: the server of the identity's kubeconfig."
                  type: string
                identitySecret:
                  type: object
                  required:
                    - namespace
                    - name
                  description: A Secret on the hub whose key `kubeconfig` reaches Harvester.
                  properties:
                    namespace:
                      type: string
                      maxLength: 253
                      description: Another namespace must be allowed by the Secret's annotation `slipway.dev/shared-with`.
                    name:
                      type: string
                      maxLength: 253
                      description: Its name.
                targetNamespace:
                  type: string
                  maxLength: 63
                  description: The namespace on Harvester. It is made if it is missing, and never deleted.
                controlPlaneEndpoint:
                  description: "Written by Slipway: the balancer's address."
                  type: object
                  required:
                    - host
                    - port
                  properties:
                    host:
                      type: string
                      maxLength: 512
                      description: An empty host and `0.0.0.0` mean unset.
                    port:
                      type: integer
                      description: "6443."
                loadBalancerConfig:
                  type: object
                  required:
                    - ipamType
                  description: The balancer in front of the masters.
                  properties:
                    ipamType:
                      type: string
                      enum:
                        - dhcp
                        - pool
                        - ippool
                      description: Where the address comes from. `ippool` means `pool`.
                    ipPoolRef:
                      description: "With `pool`: an IPPool on Harvester, which is never changed or deleted."
                      type: string
                      maxLength: 253
                    ipPool:
                      description: "With `pool` and no `ipPoolRef`: a pool to make for this cluster, and to delete with it."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: "The pool's network: `namespace/name`, or a name in the target namespace."
                        subnet:
                          type: string
                          description: Its IPv4 range.
                        gateway:
                          type: string
                          description: Its gateway.
                        rangeStart:
                          description: The first address to give out.
                          type: string
                        rangeEnd:
                          description: The last.
                          type: string
                    listeners:
                      description: Ports to forward to the masters, besides 6443. Edits reach the balancer.
                      maxItems: 100
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - port
                          - protocol
                          - backendPort
                        x-kubernetes-validations:
                          - rule: self.protocol == 'TCP' && self.port == 6443 && self.backendPort == 6443 || self.name != 'api-server' && (self.protocol != 'TCP' || self.port != 6443 && self.backendPort != 6443)
                            message: the name api-server and TCP port 6443 belong to the built-in listener; choose others
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            description: Names the listener.
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port on the balancer's address.
                          protocol:
                            type: string
                            enum:
                              - TCP
                              - UDP
                            description: Its protocol.
                          backendPort:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port on the masters.
                    description:
                      description: The balancer's description in Harvester.
                      type: string
                updateCloudProviderConfig:
                  description: Puts a kubeconfig for Harvester's cloud provider into manifests. Five empty strings mean absent.
                  type: object
                  required:
                    - manifestsConfigMapNamespace
                    - manifestsConfigMapName
                    - manifestsConfigMapKey
                    - cloudConfigCredentialsSecretName
                    - cloudConfigCredentialsSecretKey
                  properties:
                    manifestsConfigMapNamespace:
                      type: string
                      maxLength: 253
                      description: A ConfigMap's namespace, on the hub.
                    manifestsConfigMapName:
                      type: string
                      maxLength: 253
                      description: Its name.
                    manifestsConfigMapKey:
                      type: string
                      maxLength: 253
                      description: The key that holds YAML documents.
                    cloudConfigCredentialsSecretName:
                      type: string
                      maxLength: 253
                      description: The Secret of `kube-system` among them. It is added if it is missing.
                    cloudConfigCredentialsSecretKey:
                      type: string
                      maxLength: 253
                      description: That Secret's key.
            status:
              type: object
              properties:
                ready:
                  description: What Cluster API reads under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: What it reads under v1beta2. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: Set only for a fault that will not pass.
                  type: string
                failureMessage:
                  description: The same in words.
                  type: string
                conditions:
                  description: Ready, Reconciling, Stalled, Paused, and [one for each step](harvester.md#status).
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 256
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 256
                      message:
                        type: string
                        minLength: 1
                        maxLength: 10240
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                home:
                  description: Where Slipway makes things for it, recorded before the first is made. `harvesterID` is the UID of Harvester's `kube-system`.
                  type: object
                  required:
                    - identitySecret
                    - targetNamespace
                  properties:
                    identitySecret:
                      type: object
                      required:
                        - namespace
                        - name
                      description: A Secret on the hub whose key `kubeconfig` reaches Harvester.
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          description: Another namespace must be allowed by the Secret's annotation `slipway.dev/shared-with`.
                        name:
                          type: string
                          maxLength: 253
                          description: Its name.
                    targetNamespace:
                      type: string
                    harvesterID:
                      type: string
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvestermachines.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: HarvesterMachine
    listKind: HarvesterMachineList
    plural: harvestermachines
    singular: harvestermachine
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.ready
          type: string
        - name: Address
          jsonPath: .status.addresses[0].address
          type: string
        - name: ProviderID
          jsonPath: .spec.providerID
          type: string
          priority: 1
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: The VM of one of Cluster API's Machines.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - cpu
                - memory
                - sshUser
                - sshKeyPair
                - networks
                - volumes
              x-kubernetes-validations:
                - rule: self.cpu > 0
                  message: cpu must be 1 or more
                - rule: isQuantity(self.memory) && !quantity(self.memory).isLessThan(quantity('64Mi'))
                  message: memory must be a quantity with its unit, such as 8Gi, and at least 64Mi
                - rule: self.sshKeyPair != ''
                  message: sshKeyPair must not be empty
                - rule: size(self.networks) > 0 && size(self.volumes) > 0
                  message: a machine needs at least one network and one volume
                - rule: "self.volumes.all(v, v.volumeType == 'image' ? v.?imageName.orValue('') != '' : v.volumeType == 'storageClass' && v.?storageClass.orValue('') != '' && has(v.volumeSize))"
                  message: a volume is of volumeType image, with an imageName, or of volumeType storageClass, with a storageClass and a volumeSize
                - rule: self.volumes.all(v, v.?bootOrder.orValue(0) == 0 || self.volumes.exists_one(other, other.?bootOrder.orValue(0) == v.bootOrder))
                  message: two volumes have the same bootOrder; give each its own
                - rule: oldSelf.?providerID.orValue('') == '' || self.cpu == oldSelf.cpu && self.memory == oldSelf.memory && self.sshUser == oldSelf.sshUser && self.sshKeyPair == oldSelf.sshKeyPair && self.networks == oldSelf.networks && self.volumes == oldSelf.volumes
                  message: the VM exists, and is never changed; replace the machine instead
              properties:
                cpu:
                  type: integer
                  description: Virtual CPUs.
                memory:
                  type: string
                  maxLength: 64
                  description: A quantity, such as `8Gi`.
                sshUser:
                  type: string
                  maxLength: 64
                  description: A user to make, with the key and with sudo. Empty means only the image's own.
                sshKeyPair:
                  type: string
                  maxLength: 512
                  description: A KeyPair on Harvester. Here and below, a name without `namespace/` is in the target namespace.
                networks:
                  maxItems: 32
                  type: array
                  description: VM networks, with one interface each.
                  items:
                    type: string
                    maxLength: 512
                volumes:
                  maxItems: 64
                  type: array
                  description: Disks.
                  items:
                    type: object
                    required:
                      - volumeType
                    properties:
                      volumeType:
                        type: string
                        maxLength: 32
                        description: "`image` or `storageClass`."
                      imageName:
                        description: "With `image`: the image's display name or name."
                        type: string
                        maxLength: 512
                      storageClass:
                        description: "With `storageClass`: the class of the blank disk."
                        type: string
                        maxLength: 512
                      volumeSize:
                        description: "A quantity, such as `40Gi`. Default: the image's size."
                        x-kubernetes-int-or-string: true
                      bootOrder:
                        description: Lower boots first, and 0 means absent. With none at all, the order of the list counts.
                        type: integer
                        minimum: 0
                failureDomain:
                  description: A zone of Harvester, or a host if its hosts have no zones. The owning Machine's wins.
                  type: string
                  maxLength: 256
                nodeAffinity:
                  description: Which of Harvester's hosts may run it, as for a Pod.
                  type: object
                  properties:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      type: object
                      required:
                        - nodeSelectorTerms
                      properties:
                        nodeSelectorTerms:
                          type: array
                          items:
                            type: object
                            properties:
                              matchExpressions:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      type: array
                                      items:
                                        type: string
                              matchFields:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      type: array
                                      items:
                                        type: string
                    preferredDuringSchedulingIgnoredDuringExecution:
                      type: array
                      items:
                        type: object
                        required:
                          - weight
                          - preference
                        properties:
                          weight:
                            type: integer
                          preference:
                            type: object
                            properties:
                              matchExpressions:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      type: array
                                      items:
                                        type: string
                              matchFields:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      type: array
                                      items:
                                        type: string
                workloadAffinity:
                  description: What it should run beside, as `podAffinity` for a Pod.
                  type: object
                  properties:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      type: array
                      items:
                        type: object
                        required:
                          - topologyKey
                        properties:
                          topologyKey:
                            type: string
                          labelSelector:
                            type: object
                            properties:
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      type: array
                                      items:
                                        type: string
                          namespaceSelector:
                            type: object
                            properties:
                              matchLabels:
                                type: object
                                additionalProperties:
                                  type: string
                              matchExpressions:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      type: array
                                      items:
                                        type: string
                          namespaces:
                            type: array
                            items:
                              type: string
                          matchLabelKeys:
                            type: array
                            items:
                              type: string
                          mismatchLabelKeys:
                            type: array
                            items:
                              type: string
                    preferredDuringSchedulingIgnoredDuringExecution:
                      type: array
                      items:
                        type: object
                        required:
                          - weight
                          - podAffinityTerm
                        properties:
                          weight:
                            type: integer
                          podAffinityTerm:
                            type: object
                            required:
                              - topologyKey
                            properties:
                              topologyKey:
                                type: string
                              labelSelector:
                                type: object
                                properties:
                                  matchLabels:
                                    type: object
                                    additionalProperties:
                                      type: string
                                  matchExpressions:
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          type: array
                                          items:
                                            type: string
                              namespaceSelector:
                                type: object
                                properties:
                                  matchLabels:
                                    type: object
                                    additionalProperties:
                                      type: string
                                  matchExpressions:
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          type: array
                                          items:
                                            type: string
                              namespaces:
                                type: array
                                items:
                                  type: string
                              matchLabelKeys:
                                type: array
                                items:
                                  type: string
                              mismatchLabelKeys:
                                type: array
                                items:
                                  type: string
                providerID:
                  description: "Written by Slipway: `harvester://` and the UID of the VM."
                  type: string
                  maxLength: 512
            status:
              type: object
              properties:
                ready:
                  description: What Cluster API reads under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: What it reads under v1beta2. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: Set only for a fault that will not pass.
                  type: string
                failureMessage:
                  description: The same in words.
                  type: string
                conditions:
                  description: Ready, Reconciling, Stalled, Paused, and [one for each step](harvester.md#status).
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 256
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 256
                      message:
                        type: string
                        minLength: 1
                        maxLength: 10240
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                addresses:
                  description: What the guest agent reports for the networks of the spec.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - address
                    properties:
                      type:
                        type: string
                        enum:
                          - Hostname
                          - ExternalIP
                          - InternalIP
                          - ExternalDNS
                          - InternalDNS
                      address:
                        type: string
                        minLength: 1
                        maxLength: 256
                home:
                  description: Where Slipway makes things for it, recorded before the first is made. `harvesterID` is the UID of Harvester's `kube-system`.
                  type: object
                  required:
                    - identitySecret
                    - targetNamespace
                  properties:
                    identitySecret:
                      type: object
                      required:
                        - namespace
                        - name
                      description: A Secret on the hub whose key `kubeconfig` reaches Harvester.
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          description: Another namespace must be allowed by the Secret's annotation `slipway.dev/shared-with`.
                        name:
                          type: string
                          maxLength: 253
                          description: Its name.
                    targetNamespace:
                      type: string
                    harvesterID:
                      type: string
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvesterclustertemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: HarvesterClusterTemplate
    listKind: HarvesterClusterTemplateList
    plural: harvesterclustertemplates
    singular: harvesterclustertemplate
    shortNames:
      - hvct
    categories:
      - cluster-api
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A pattern for clusters, read by claims and by a ClusterClass.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - template
              properties:
                template:
                  type: object
                  required:
                    - spec
                  properties:
                    metadata:
                      description: Cluster API copies it to the objects that it makes. Descriptive for claims.
                      type: object
                      properties:
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          type: object
                          additionalProperties:
                            type: string
                    spec:
                      type: object
                      required:
                        - identitySecret
                        - targetNamespace
                        - loadBalancerConfig
                      description: A [HarvesterCluster](#harvestercluster)'s spec. `server` and `controlPlaneEndpoint` are descriptive.
                      properties:
                        server:
                          description: "Written by Slipway: the server of the identity's kubeconfig."
                          type: string
                        identitySecret:
                          type: object
                          required:
                            - namespace
                            - name
                          description: A Secret on the hub whose key `kubeconfig` reaches Harvester.
                          properties:
                            namespace:
                              type: string
                              maxLength: 253
                              description: Another namespace must be allowed by the Secret's annotation `slipway.dev/shared-with`.
                            name:
                              type: string
                              maxLength: 253
                              description: Its name.
                        targetNamespace:
                          type: string
                          maxLength: 63
                          description: The namespace on Harvester. It is made if it is missing, and never deleted.
                        controlPlaneEndpoint:
                          description: "Written by Slipway: the balancer's address."
                          type: object
                          required:
                            - host
                            - port
                          properties:
                            host:
                              type: string
                              maxLength: 512
                              description: An empty host and `0.0.0.0` mean unset.
                            port:
                              type: integer
                              description: "6443."
                        loadBalancerConfig:
                          type: object
                          required:
                            - ipamType
                          description: The balancer in front of the masters.
                          properties:
                            ipamType:
                              type: string
                              enum:
                                - dhcp
                                - pool
                                - ippool
                              description: Where the address comes from. `ippool` means `pool`.
                            ipPoolRef:
                              description: "With `pool`: an IPPool on Harvester, which is never changed or deleted."
                              type: string
                              maxLength: 253
                            ipPool:
                              description: "With `pool` and no `ipPoolRef`: a pool to make for this cluster, and to delete with it."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: "The pool's network: `namespace/name`, or a name in the target namespace."
                                subnet:
                                  type: string
                                  description: Its IPv4 range.
                                gateway:
                                  type: string
                                  description: Its gateway.
                                rangeStart:
                                  description: The first address to give out.
                                  type: string
                                rangeEnd:
                                  description: The last.
                                  type: string
                            listeners:
                              description: Ports to forward to the masters, besides 6443. Edits reach the balancer.
                              maxItems: 100
                              type: array
                              items:
                                type: object
                                required:
                                  - name
                                  - port
                                  - protocol
                                  - backendPort
                                x-kubernetes-validations:
                                  - rule: self.protocol == 'TCP' && self.port == 6443 && self.backendPort == 6443 || self.name != 'api-server' && (self.protocol != 'TCP' || self.port != 6443 && self.backendPort != 6443)
                                    message: the name api-server and TCP port 6443 belong to the built-in listener; choose others
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    description: Names the listener.
                                  port:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the balancer's address.
                                  protocol:
                                    type: string
                                    enum:
                                      - TCP
                                      - UDP
                                    description: Its protocol.
                                  backendPort:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the masters.
                            description:
                              description: The balancer's description in Harvester.
                              type: string
                        updateCloudProviderConfig:
                          description: Puts a kubeconfig for Harvester's cloud provider into manifests. Five empty strings mean absent.
                          type: object
                          required:
                            - manifestsConfigMapNamespace
                            - manifestsConfigMapName
                            - manifestsConfigMapKey
                            - cloudConfigCredentialsSecretName
                            - cloudConfigCredentialsSecretKey
                          properties:
                            manifestsConfigMapNamespace:
                              type: string
                              maxLength: 253
                              description: A ConfigMap's namespace, on the hub.
                            manifestsConfigMapName:
                              type: string
                              maxLength: 253
                              description: Its name.
                            manifestsConfigMapKey:
                              type: string
                              maxLength: 253
                              description: The key that holds YAML documents.
                            cloudConfigCredentialsSecretName:
                              type: string
                              maxLength: 253
                              description: The Secret of `kube-system` among them. It is added if it is missing.
                            cloudConfigCredentialsSecretKey:
                              type: string
                              maxLength: 253
                              description: That Secret's key.
            status:
              description: Descriptive.
              type: object
              properties:
                ready:
                  description: What Cluster API reads under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: What it reads under v1beta2. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: Set only for a fault that will not pass.
                  type: string
                failureMessage:
                  description: The same in words.
                  type: string
                conditions:
                  description: Ready, Reconciling, Stalled, Paused, and [one for each step](harvester.md#status).
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 256
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 256
                      message:
                        type: string
                        minLength: 1
                        maxLength: 10240
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvestermachinetemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: HarvesterMachineTemplate
    listKind: HarvesterMachineTemplateList
    plural: harvestermachinetemplates
    singular: harvestermachinetemplate
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A pattern for machines, read by claims and by Cluster API.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                template:
                  type: object
                  required:
                    - spec
                  properties:
                    metadata:
                      description: Cluster API copies it to the objects that it makes. Descriptive for claims.
                      type: object
                      properties:
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          type: object
                          additionalProperties:
                            type: string
                    spec:
                      type: object
                      required:
                        - cpu
                        - memory
                        - sshUser
                        - sshKeyPair
                        - networks
                        - volumes
                      description: A [HarvesterMachine](#harvestermachine)'s spec. For a claim, an `image` volume without `imageName` gets the account's image. `providerID` is descriptive.
                      properties:
                        cpu:
                          type: integer
                          description: Virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: A quantity, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to make, with the key and with sudo. Empty means only the image's own.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: A KeyPair on Harvester. Here and below, a name without `namespace/` is in the target namespace.
                        networks:
                          maxItems: 32
                          type: array
                          description: VM networks, with one interface each.
                          items:
                            type: string
                            maxLength: 512
                        volumes:
                          maxItems: 64
                          type: array
                          description: Disks.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` or `storageClass`."
                              imageName:
                                description: "With `image`: the image's display name or name."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "With `storageClass`: the class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: "A quantity, such as `40Gi`. Default: the image's size."
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: Lower boots first, and 0 means absent. With none at all, the order of the list counts.
                                type: integer
                                minimum: 0
                        failureDomain:
                          description: A zone of Harvester, or a host if its hosts have no zones. The owning Machine's wins.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Which of Harvester's hosts may run it, as for a Pod.
                          type: object
                          properties:
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              required:
                                - nodeSelectorTerms
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - weight
                                  - preference
                                properties:
                                  weight:
                                    type: integer
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                        workloadAffinity:
                          description: What it should run beside, as `podAffinity` for a Pod.
                          type: object
                          properties:
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - topologyKey
                                properties:
                                  topologyKey:
                                    type: string
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          required:
                                            - key
                                            - operator
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                required:
                                  - weight
                                  - podAffinityTerm
                                properties:
                                  weight:
                                    type: integer
                                  podAffinityTerm:
                                    type: object
                                    required:
                                      - topologyKey
                                    properties:
                                      topologyKey:
                                        type: string
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              required:
                                                - key
                                                - operator
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              required:
                                                - key
                                                - operator
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                        providerID:
                          description: "Written by Slipway: `harvester://` and the UID of the VM."
                          type: string
                          maxLength: 512
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: infrastructures.config.openshift.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: config.openshift.io
  scope: Cluster
  names:
    kind: Infrastructure
    listKind: InfrastructureList
    plural: infrastructures
    singular: infrastructure
    categories:
      - slipway
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Platform
          jsonPath: .status.platformStatus.type
          type: string
        - name: ControlPlane
          jsonPath: .status.controlPlaneTopology
          type: string
        - name: API
          jsonPath: .status.apiServerURL
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: Describes a cluster, and provisions nothing. The one named `cluster` is the hub itself.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                cloudConfig:
                  description: The source of ConfigMap `openshift-config-managed/kube-cloud-config`.
                  type: object
                  properties:
                    name:
                      description: A ConfigMap in `openshift-config`. Empty means none.
                      type: string
                    key:
                      description: Its key that becomes `cloud.conf`.
                      type: string
                platformSpec:
                  type: object
                  properties:
                    type:
                      description: On AWS it must be `AWS` or empty. Otherwise descriptive, as are the other platforms here.
                      type: string
                      enum:
                        - ""
                        - AWS
                        - Azure
                        - BareMetal
                        - GCP
                        - Libvirt
                        - OpenStack
                        - None
                        - VSphere
                        - oVirt
                        - IBMCloud
                        - KubeVirt
                        - EquinixMetal
                        - PowerVS
                        - AlibabaCloud
                        - Nutanix
                    aws:
                      type: object
                      properties:
                        serviceEndpoints:
                          description: A `name` and an https `url` for each service. Checked, sorted and copied to status.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                pattern: ^[a-z0-9-]+$
                              url:
                                type: string
                                pattern: ^https:\/\/
                    nutanix:
                      type: object
                      required:
                        - prismCentral
                        - prismElements
                      properties:
                        prismCentral:
                          type: object
                          required:
                            - address
                            - port
                          properties:
                            address:
                              type: string
                              maxLength: 256
                            port:
                              type: integer
                              minimum: 1
                              maximum: 65535
                        prismElements:
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                          items:
                            type: object
                            required:
                              - name
                              - endpoint
                            properties:
                              name:
                                type: string
                                maxLength: 256
                              endpoint:
                                type: object
                                required:
                                  - address
                                  - port
                                properties:
                                  address:
                                    type: string
                                    maxLength: 256
                                  port:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                    powervs:
                      type: object
                      properties:
                        serviceEndpoints:
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                          items:
                            type: object
                            required:
                              - name
                              - url
                            properties:
                              name:
                                type: string
                                pattern: ^[a-z0-9-]+$
                              url:
                                type: string
                                pattern: ^https:\/\/
                                format: uri
                    alibabaCloud:
                      type: object
                    azure:
                      type: object
                    baremetal:
                      type: object
                    equinixMetal:
                      type: object
                    gcp:
                      type: object
                    ibmcloud:
                      type: object
                    kubevirt:
                      type: object
                    openstack:
                      type: object
                    ovirt:
                      type: object
                    vsphere:
                      type: object
            status:
              type: object
              x-kubernetes-validations:
                - rule: "(oldSelf.?infrastructureName.orValue('') != '' ? (self.?infrastructureName.orValue('') != '' ? oldSelf.infrastructureName == self.infrastructureName : false) : true)"
                  message: infrastructureName cannot be changed once it is set; delete the Infrastructure and create it again
                - rule: "(oldSelf.?platformStatus.?type.orValue('') != '' ? (self.?platformStatus.?type.orValue('') != '' ? oldSelf.platformStatus.type == self.platformStatus.type : (self.?platform.orValue('') != '' ? oldSelf.platformStatus.type == self.platform : false)) : (oldSelf.?platform.orValue('') != '' ? (self.?platformStatus.?type.orValue('') != '' ? oldSelf.platform == self.platformStatus.type : (self.?platform.orValue('') != '' ? oldSelf.platform == self.platform : false)) : true))"
                  message: the platform cannot be changed once it is set; delete the Infrastructure and create it again
                - rule: "(oldSelf.?platformStatus.?aws.?region.orValue('') != '' ? (self.?platformStatus.?aws.?region.orValue('') != '' ? oldSelf.platformStatus.aws.region == self.platformStatus.aws.region : false) : true)"
                  message: the AWS region cannot be changed once it is set; delete the Infrastructure and create it again
              properties:
                infrastructureName:
                  description: Tells the cluster from all others. Fixed once set.
                  type: string
                  maxLength: 256
                platform:
                  description: The older twin of `platformStatus.type`.
                  type: string
                  enum:
                    - ""
                    - AWS
                    - Azure
                    - BareMetal
                    - GCP
                    - Libvirt
                    - OpenStack
                    - None
                    - VSphere
                    - oVirt
                    - IBMCloud
                    - KubeVirt
                    - EquinixMetal
                    - PowerVS
                    - AlibabaCloud
                    - Nutanix
                platformStatus:
                  type: object
                  properties:
                    type:
                      description: The platform. Filled in from `status.platform`, and then fixed. Platforms not listed below are descriptive.
                      type: string
                      enum:
                        - ""
                        - AWS
                        - Azure
                        - BareMetal
                        - GCP
                        - Libvirt
                        - OpenStack
                        - None
                        - VSphere
                        - oVirt
                        - IBMCloud
                        - KubeVirt
                        - EquinixMetal
                        - PowerVS
                        - AlibabaCloud
                        - Nutanix
                    aws:
                      type: object
                      properties:
                        region:
                          description: Filled in from the install config if it is empty, and then fixed.
                          type: string
                          maxLength: 64
                        serviceEndpoints:
                          description: Slipway calls these for the clusters that it builds in this region.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                pattern: ^[a-z0-9-]+$
                              url:
                                type: string
                                pattern: ^https:\/\/
                        resourceTags:
                          description: A `key` and a `value` each. Slipway puts them on what it creates on AWS.
                          maxItems: 25
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - value
                            properties:
                              key:
                                type: string
                                minLength: 1
                                maxLength: 128
                                pattern: ^[0-9A-Za-z_.:/=+-@]+$
                              value:
                                type: string
                                minLength: 1
                                maxLength: 256
                                pattern: ^[0-9A-Za-z_.:/=+-@]+$
                    azure:
                      type: object
                      properties:
                        cloudName:
                          description: The cloud config's `cloud`. Empty means the public one.
                          type: string
                          enum:
                            - ""
                            - AzurePublicCloud
                            - AzureUSGovernmentCloud
                            - AzureChinaCloud
                            - AzureGermanCloud
                            - AzureStackCloud
                        resourceGroupName:
                          type: string
                        networkResourceGroupName:
                          type: string
                        armEndpoint:
                          type: string
                    baremetal:
                      description: Each single address and its list are kept in step. The rest is descriptive.
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        apiServerInternalIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        ingressIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        nodeDNSIP:
                          type: string
                    nutanix:
                      description: Each single address and its list are kept in step. The rest is descriptive.
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        apiServerInternalIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        ingressIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                    openstack:
                      description: Each single address and its list are kept in step. The rest is descriptive.
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        apiServerInternalIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        ingressIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        nodeDNSIP:
                          type: string
                        cloudName:
                          type: string
                    ovirt:
                      description: Each single address and its list are kept in step. The rest is descriptive.
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        apiServerInternalIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        ingressIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        nodeDNSIP:
                          type: string
                    vsphere:
                      description: Each single address and its list are kept in step. The rest is descriptive.
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        apiServerInternalIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        ingressIPs:
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                            - rule: self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())
                              message: must hold IP addresses, at most one of each family
                          items:
                            type: string
                            maxLength: 45
                        nodeDNSIP:
                          type: string
                    alibabaCloud:
                      type: object
                      required:
                        - region
                      properties:
                        region:
                          type: string
                          maxLength: 256
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[0-9A-Za-z-]+$')
                              message: must be a region, such as cn-hangzhou
                        resourceGroupID:
                          type: string
                          pattern: ^(rg-[0-9A-Za-z]+)?$
                        resourceTags:
                          maxItems: 20
                          type: array
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - key
                          items:
                            type: object
                            required:
                              - key
                              - value
                            properties:
                              key:
                                type: string
                                minLength: 1
                                maxLength: 128
                              value:
                                type: string
                                minLength: 1
                                maxLength: 128
                    equinixMetal:
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                    gcp:
                      type: object
                      properties:
                        projectID:
                          type: string
                        region:
                          type: string
                    ibmcloud:
                      type: object
                      properties:
                        location:
                          type: string
                        resourceGroupName:
                          type: string
                        providerType:
                          type: string
                        cisInstanceCRN:
                          type: string
                        dnsInstanceCRN:
                          type: string
                    kubevirt:
                      type: object
                      properties:
                        apiServerInternalIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                        ingressIP:
                          type: string
                          maxLength: 45
                          x-kubernetes-validations:
                            - rule: self == '' || isIP(self)
                              message: must be an IP address
                    powervs:
                      type: object
                      properties:
                        region:
                          type: string
                        zone:
                          type: string
                        serviceEndpoints:
                          type: array
                          items:
                            type: object
                            required:
                              - name
                              - url
                            properties:
                              name:
                                type: string
                                pattern: ^[a-z0-9-]+$
                              url:
                                type: string
                                pattern: ^https:\/\/
                                format: uri
                        cisInstanceCRN:
                          type: string
                        dnsInstanceCRN:
                          type: string
                apiServerURL:
                  description: The API server, for users. Descriptive.
                  type: string
                apiServerInternalURI:
                  description: The API server, for nodes. Descriptive.
                  type: string
                etcdDiscoveryDomain:
                  description: Descriptive.
                  type: string
                cpuPartitioning:
                  description: Descriptive.
                  type: string
                controlPlaneTopology:
                  default: HighlyAvailable
                  description: Whether there are several masters, one, or none of its own.
                  type: string
                  enum:
                    - HighlyAvailable
                    - SingleReplica
                    - External
                infrastructureTopology:
                  default: HighlyAvailable
                  description: Whether there are several workers or one.
                  type: string
                  enum:
                    - HighlyAvailable
                    - SingleReplica
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: peerings.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: slipway.dev
  scope: Cluster
  names:
    kind: Peering
    listKind: PeeringList
    plural: peerings
    singular: peering
    categories:
      - slipway
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Consumer
          jsonPath: .spec.consumer
          type: string
        - name: Provider
          jsonPath: .spec.provider
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Expires
          jsonPath: .status.expiresAt
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: The tenant handshake from one Cluster to another, and the slices that it asks for.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - consumer
                - provider
              x-kubernetes-validations:
                - rule: self.consumer != self.provider
                  message: a cluster cannot peer with itself; name two Clusters
                - rule: self.consumer == oldSelf.consumer && self.provider == oldSelf.provider && has(self.keyType) == has(oldSelf.keyType) && (!has(self.keyType) || self.keyType == oldSelf.keyType)
                  message: consumer, provider and keyType cannot change; delete this Peering and apply a new one
              properties:
                consumer:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The Cluster that borrows.
                provider:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The Cluster that lends.
                slices:
                  description: The resources to ask for. Removing a slice deletes its workloads.
                  maxItems: 100
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        maxLength: 50
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and "-"
                        description: The name of the ResourceSlice.
                      resources:
                        description: What to ask for. The class's defaults fill the gaps.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      class:
                        description: One of the provider's classes. Absent means `default`.
                        type: string
                        maxLength: 63
                keyType:
                  description: Of the consumer's key. Absent means its first key.
                  type: string
                  enum:
                    - Ed25519
                    - ECDSA
                    - RSA
                certificateLifetimeSeconds:
                  description: How long a certificate lasts, if the provider's signer allows. Absent means a week.
                  type: integer
                  minimum: 600
                  maximum: 31536000
                apiServer:
                  description: The provider's address as consumers reach it. Absent means the hub's address for it.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(https:\/\/)?[^\s@/]+(:[0-9]+)?(\/[^\s@/]+)*\/?$')
                      message: must be an address, such as https://api.example:6443
                caData:
                  description: "The CA at that address: PEM, in base64."
                  type: string
                  format: byte
                proxyURL:
                  description: An HTTP CONNECT proxy through which the consumer reaches the provider.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^https?:\/\/[^\s]+$')
                      message: must be a URL, such as http://proxy.example:3128
                deletionTimeoutSeconds:
                  default: 300
                  description: How long unpeering waits for a cluster before it leaves that side behind and says so in an Event.
                  type: integer
                  minimum: 0
                  maximum: 604800
            status:
              type: object
              properties:
                consumer:
                  description: The consumer, as Liqo knows it.
                  type: object
                  required:
                    - clusterID
                    - answeredBy
                  properties:
                    clusterID:
                      type: string
                      description: Its Liqo cluster ID.
                    answeredBy:
                      type: string
                      enum:
                        - Slipway
                        - Liqo
                      description: Who answers the four kinds there.
                provider:
                  description: The same for the provider.
                  type: object
                  required:
                    - clusterID
                    - answeredBy
                  properties:
                    clusterID:
                      type: string
                      description: Its Liqo cluster ID.
                    answeredBy:
                      type: string
                      enum:
                        - Slipway
                        - Liqo
                      description: Who answers the four kinds there.
                keyFingerprint:
                  description: The consumer's key.
                  type: string
                kubeconfigSecret:
                  description: The control-plane kubeconfig on the consumer, as `namespace/name`.
                  type: string
                expiresAt:
                  description: When its certificate expires.
                  type: string
                  format: date-time
                slices:
                  description: Each slice of the spec.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - ready
                      - message
                    properties:
                      name:
                        type: string
                        description: Its name.
                      ready:
                        type: boolean
                        description: Whether it has a credential and a grant.
                      resources:
                        description: What was granted.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      namespace:
                        description: The provider's namespace for its workloads.
                        type: string
                      kubeconfigSecret:
                        description: Its kubeconfig on the consumer, as `namespace/name`.
                        type: string
                      message:
                        type: string
                        description: Where it stands.
                observedMembers:
                  description: Digests of what the workflow found in the two clusters. The watcher wakes it when they no longer match.
                  type: object
                  additionalProperties:
                    type: string
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.authentication.liqo.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: authentication.liqo.io
  scope: Namespaced
  names:
    kind: Tenant
    listKind: TenantList
    plural: tenants
    singular: tenant
    shortNames:
      - tn
    categories:
      - liqo
      - slipway
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Condition
          jsonPath: .spec.tenantCondition
          type: string
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: "On a provider: a consumer's proof of its key, and the credential that it gets."
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              x-kubernetes-validations:
                - rule: has(self.clusterID) || !has(oldSelf.clusterID)
                  message: ClusterID is immutable
              properties:
                clusterID:
                  description: The consumer's cluster ID.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: ClusterID is immutable
                authzPolicy:
                  default: KeysExchange
                  description: With TolerateNoHandshake nothing is verified, and an administrator supplies the login.
                  type: string
                  enum:
                    - KeysExchange
                    - TolerateNoHandshake
                publicKey:
                  description: "The consumer's key: PEM, or the 32 bytes of an Ed25519 key."
                  type: string
                  format: byte
                csr:
                  description: Its request for a certificate.
                  type: string
                  format: byte
                signature:
                  description: Its signature of the nonce.
                  type: string
                  format: byte
                proxyURL:
                  description: A proxy to put into its credentials.
                  type: string
                tenantCondition:
                  default: Active
                  description: Cordoned refuses new pods and grants. Drained removes every right and slice.
                  type: string
                  enum:
                    - Active
                    - Cordoned
                    - Drained
            status:
              type: object
              properties:
                tenantNamespace:
                  description: Where the consumer may write.
                  type: string
                authParams:
                  description: The credential, as in an Identity's `spec.authParams`.
                  type: object
                  properties:
                    ca:
                      description: The API server's CA. Absent means the system's.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate.
                      type: string
                      format: byte
                    apiServer:
                      description: The provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy in front of it.
                      type: string
                    awsConfig:
                      description: On EKS, an IAM access key in place of the certificate.
                      type: object
                      required:
                        - awsUserArn
                        - awsAccessKeyID
                        - awsSecretAccessKey
                        - awsRegion
                        - awsClusterName
                      properties:
                        awsUserArn:
                          type: string
                        awsAccessKeyID:
                          type: string
                        awsSecretAccessKey:
                          type: string
                        awsRegion:
                          type: string
                        awsClusterName:
                          type: string
                keyFingerprint:
                  description: The key that was accepted. No other will be.
                  type: string
                expiresAt:
                  description: When the certificate expires.
                  type: string
                  format: date-time
                renewsAt:
                  description: When the provider signs it again.
                  type: string
                  format: date-time
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: identities.authentication.liqo.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: authentication.liqo.io
  scope: Namespaced
  names:
    kind: Identity
    listKind: IdentityList
    plural: identities
    singular: identity
    shortNames:
      - id
    categories:
      - liqo
      - slipway
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Type
          jsonPath: .spec.type
          type: string
        - name: KubeconfigSecret
          jsonPath: .status.kubeconfigSecretRef.name
          type: string
          priority: 1
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: "On a consumer: a credential for a provider, from which a kubeconfig is made."
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                clusterID:
                  description: The provider's cluster ID.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type:
                  description: What it is for.
                  type: string
                  enum:
                    - ControlPlane
                    - ResourceSlice
                authParams:
                  description: The provider's answer.
                  type: object
                  properties:
                    ca:
                      description: The API server's CA. Absent means the system's.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate.
                      type: string
                      format: byte
                    apiServer:
                      description: The provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy in front of it.
                      type: string
                    awsConfig:
                      description: On EKS, an IAM access key in place of the certificate.
                      type: object
                      required:
                        - awsUserArn
                        - awsAccessKeyID
                        - awsSecretAccessKey
                        - awsRegion
                        - awsClusterName
                      properties:
                        awsUserArn:
                          type: string
                        awsAccessKeyID:
                          type: string
                        awsSecretAccessKey:
                          type: string
                        awsRegion:
                          type: string
                        awsClusterName:
                          type: string
                namespace:
                  description: The tenant namespace on the provider.
                  type: string
            status:
              type: object
              properties:
                kubeconfigSecretRef:
                  description: The Secret beside it that holds the kubeconfig.
                  type: object
                  properties:
                    name:
                      default: ""
                      type: string
                expiresAt:
                  description: When the certificate expires.
                  type: string
                  format: date-time
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceslices.authentication.liqo.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: authentication.liqo.io
  scope: Namespaced
  names:
    kind: ResourceSlice
    listKind: ResourceSliceList
    plural: resourceslices
    singular: resourceslice
    shortNames:
      - rslice
    categories:
      - liqo
      - slipway
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Authentication
          jsonPath: .status.conditions[?(@.type=="Authentication")].status
          type: string
        - name: Resources
          jsonPath: .status.conditions[?(@.type=="Resources")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: "On a consumer, and copied to its provider: a request for some of the provider's resources."
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                consumerClusterID:
                  description: Filled in if absent.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                providerClusterID:
                  description: Filled in if absent.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                resources:
                  description: What is asked for. The class's defaults fill the gaps.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                class:
                  description: One of the provider's classes. Absent means `default`.
                  type: string
                csr:
                  description: The request for the slice's certificate. Filled in if absent.
                  type: string
                  format: byte
            status:
              type: object
              properties:
                conditions:
                  description: "Authentication and Resources: Accepted or Denied."
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                        enum:
                          - Authentication
                          - Resources
                      status:
                        type: string
                        enum:
                          - Accepted
                          - Denied
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                resources:
                  description: What was granted.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                authParams:
                  description: The credential, as in an Identity's `spec.authParams`.
                  type: object
                  properties:
                    ca:
                      description: The API server's CA. Absent means the system's.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate.
                      type: string
                      format: byte
                    apiServer:
                      description: The provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy in front of it.
                      type: string
                    awsConfig:
                      description: On EKS, an IAM access key in place of the certificate.
                      type: object
                      required:
                        - awsUserArn
                        - awsAccessKeyID
                        - awsSecretAccessKey
                        - awsRegion
                        - awsClusterName
                      properties:
                        awsUserArn:
                          type: string
                        awsAccessKeyID:
                          type: string
                        awsSecretAccessKey:
                          type: string
                        awsRegion:
                          type: string
                        awsClusterName:
                          type: string
                storageClasses:
                  description: Those that the provider offers.
                  type: array
                  items:
                    type: object
                    required:
                      - storageClassName
                    properties:
                      storageClassName:
                        type: string
                      default:
                        type: boolean
                ingressClasses:
                  description: Those that the provider offers.
                  type: array
                  items:
                    type: object
                    required:
                      - ingressClassName
                    properties:
                      ingressClassName:
                        type: string
                      default:
                        type: boolean
                loadBalancerClasses:
                  description: Those that the provider offers.
                  type: array
                  items:
                    type: object
                    required:
                      - loadBalancerClassName
                    properties:
                      loadBalancerClassName:
                        type: string
                      default:
                        type: boolean
                nodeLabels:
                  description: Labels that describe the provider. Descriptive.
                  type: object
                  additionalProperties:
                    type: string
                nodeSelector:
                  description: The provider's nodes that pods must select.
                  type: object
                  additionalProperties:
                    type: string
                namespace:
                  description: The provider's namespace in which the slice runs workloads.
                  type: string
                notice:
                  description: The last time that the provider had to correct this status.
                  type: string
                renewsAt:
                  description: When the provider signs it again.
                  type: string
                  format: date-time
                phase:
                  description: Where its workflow stands.
                  type: string
                  enum:
                    - Progressing
                    - Deleting
                    - Ready
                    - NotReady
                    - Paused
                    - Stalled
                reason:
                  description: Why, in one word.
                  type: string
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: renews.authentication.liqo.io
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: authentication.liqo.io
  scope: Namespaced
  names:
    kind: Renew
    listKind: RenewList
    plural: renews
    singular: renew
    categories:
      - liqo
      - slipway
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          type: string
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: "On a consumer, and copied to its provider: fetches a newer credential."
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                consumerClusterID:
                  description: The consumer's cluster ID.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                publicKey:
                  description: "Descriptive: the key that counts is the one that was accepted."
                  type: string
                  format: byte
                csr:
                  description: Asks for a new certificate now. Without it, the Renew follows the current one.
                  type: string
                  format: byte
                identityType:
                  description: ControlPlane or ResourceSlice.
                  type: string
                resourceSliceRef:
                  description: The slice, for that type.
                  type: object
                  properties:
                    name:
                      default: ""
                      type: string
            status:
              type: object
              properties:
                authParams:
                  description: The credential, as in an Identity's `spec.authParams`.
                  type: object
                  properties:
                    ca:
                      description: The API server's CA. Absent means the system's.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate.
                      type: string
                      format: byte
                    apiServer:
                      description: The provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy in front of it.
                      type: string
                    awsConfig:
                      description: On EKS, an IAM access key in place of the certificate.
                      type: object
                      required:
                        - awsUserArn
                        - awsAccessKeyID
                        - awsSecretAccessKey
                        - awsRegion
                        - awsClusterName
                      properties:
                        awsUserArn:
                          type: string
                        awsAccessKeyID:
                          type: string
                        awsSecretAccessKey:
                          type: string
                        awsRegion:
                          type: string
                        awsClusterName:
                          type: string
                conditions:
                  description: Ready, Reconciling and Stalled.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                message:
                  description: What is happening, or what is wrong and how to mend it.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of everything the workflow acted on. The watcher wakes the workflow when it no longer matches.
                  type: string
                workflowId:
                  description: The Temporal workflow that looks after this object.
                  type: string
