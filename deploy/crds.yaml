apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.rocket.hextech.io
  labels:
    app.kubernetes.io/managed-by: slipway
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
                  description: Tells this cluster from another of the same name. `slipway join` uses the UID of its `kube-system` namespace.
                  type: string
                region:
                  description: Where the cluster is, in your own terms. Descriptive.
                  type: string
                cloudArea:
                  description: Which kind of cloud it is in. Descriptive.
                  type: string
                  enum:
                    - private
                    - public
                taints:
                  description: "Descriptive: Distributions ignore taints."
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
                        description: When it was added.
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
                  description: Ready once every target has the current revision.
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
                  description: Where to build. Only AWS can be built; a vSphere claim is stored, and its status says so.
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
                  description: Descriptive, since vSphere claims are not built.
                  type: object
                  properties:
                    podCidr:
                      description: The address range of pods.
                      type: string
                      maxLength: 18
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    vcenterIp:
                      description: The address of vCenter.
                      type: string
                      maxLength: 1024
                    vcenterThumbprint:
                      description: The digest of vCenter's certificate, in hexadecimal.
                      type: string
                      maxLength: 1024
                    vcenterKcpIp:
                      description: The virtual address of the new API server.
                      type: string
                      maxLength: 1024
                    vcenterDataCenter:
                      description: The datacenter.
                      type: string
                      maxLength: 1024
                    vcenterDataStore:
                      description: The datastore.
                      type: string
                      maxLength: 1024
                    vcenterResourcePool:
                      description: The resource pool.
                      type: string
                      maxLength: 1024
                    vcenterFolder:
                      description: The folder for the VMs.
                      type: string
                      maxLength: 1024
                    vcenterNetwork:
                      description: The port group.
                      type: string
                      maxLength: 1024
                    vcenterTemplate:
                      description: The template to clone.
                      type: string
                      maxLength: 1024
                    vcenterCpuNum:
                      description: CPUs of each VM.
                      type: integer
                      minimum: 2
                    vcenterMemSize:
                      description: Memory of each VM, in MiB.
                      type: integer
                      minimum: 2048
                    vcenterDiskSize:
                      description: Disk of each VM, in GiB.
                      type: integer
                      minimum: 20
                    vmPassword:
                      description: The root password of each VM.
                      type: string
                      maxLength: 1024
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
                - images
              properties:
                provider:
                  type: string
                  enum:
                    - AWS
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
                  description: "Holds `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`. Default: the worker's own AWS credentials."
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
                      description: "Default: the cloud's region."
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
                  minItems: 1
                  maxItems: 500
                  type: array
                  description: Machine images, as [the AWS page](aws.md#images) describes them. The first entry that fits is used.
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
                        description: An AMI id.
                        type: string
                        minLength: 1
                        maxLength: 255
                      name:
                        description: An AMI name, in which `*` matches anything. The newest match is used.
                        type: string
                        minLength: 1
                        maxLength: 255
                      owner:
                        default: self
                        description: The AWS account whose images `name` is looked up in.
                        type: string
                        minLength: 1
                        maxLength: 64
                      region:
                        description: Use this entry only in one region.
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
                aws:
                  description: Settings for AWS.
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
                          maxLength: 18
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
                          maxLength: 18
                          x-kubernetes-validations:
                            - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                              message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                        serviceCIDR:
                          default: 10.96.0.0/12
                          description: The address range of Services.
                          type: string
                          maxLength: 18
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
                        maxLength: 18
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
                        maxLength: 18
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
                        maxLength: 18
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: provisionedclusters.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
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
                - rule: self == oldSelf
                  message: the spec of a ProvisionedCluster cannot be changed; claim a new cluster instead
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
                  description: Where to build. Only AWS can be built; a vSphere claim is stored, and its status says so.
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
                accountName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The CloudAccount that it is built with.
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
                  description: Descriptive, since vSphere claims are not built.
                  type: object
                  properties:
                    podCidr:
                      description: The address range of pods.
                      type: string
                      maxLength: 18
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    vcenterIp:
                      description: The address of vCenter.
                      type: string
                      maxLength: 1024
                    vcenterThumbprint:
                      description: The digest of vCenter's certificate, in hexadecimal.
                      type: string
                      maxLength: 1024
                    vcenterKcpIp:
                      description: The virtual address of the new API server.
                      type: string
                      maxLength: 1024
                    vcenterDataCenter:
                      description: The datacenter.
                      type: string
                      maxLength: 1024
                    vcenterDataStore:
                      description: The datastore.
                      type: string
                      maxLength: 1024
                    vcenterResourcePool:
                      description: The resource pool.
                      type: string
                      maxLength: 1024
                    vcenterFolder:
                      description: The folder for the VMs.
                      type: string
                      maxLength: 1024
                    vcenterNetwork:
                      description: The port group.
                      type: string
                      maxLength: 1024
                    vcenterTemplate:
                      description: The template to clone.
                      type: string
                      maxLength: 1024
                    vcenterCpuNum:
                      description: CPUs of each VM.
                      type: integer
                      minimum: 2
                    vcenterMemSize:
                      description: Memory of each VM, in MiB.
                      type: integer
                      minimum: 2048
                    vcenterDiskSize:
                      description: Disk of each VM, in GiB.
                      type: integer
                      minimum: 20
                    vmPassword:
                      description: The root password of each VM.
                      type: string
                      maxLength: 1024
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
                  description: The account's `aws.network` at the time of approval.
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
                      maxLength: 18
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
                      maxLength: 18
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    serviceCIDR:
                      default: 10.96.0.0/12
                      description: The address range of Services.
                      type: string
                      maxLength: 18
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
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
                image:
                  description: The image that its machines boot from.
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
                        description: A machine is recorded as Planned before it is made.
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
                        description: Its availability zone.
                        type: string
                lastError:
                  description: Why the current step is being retried.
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
