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
  conversion:
    strategy: None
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
          description: A Cluster registers a member of the fleet. It says how the hub reaches the member and which namespaces may deliver to it, and it reports the member's health.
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
                  description: Distinguishes this cluster from an earlier cluster of the same name. Change it to confirm that the credentials now lead to a new cluster. `slipway join` sets it to the UID of the cluster's `kube-system` namespace.
                  type: string
                region:
                  description: The region of the cluster. It can be any text. Applications and cluster selectors choose clusters by it.
                  type: string
                cloudArea:
                  description: Whether the cluster is in a public or a private cloud. If unset, it counts as `public`.
                  type: string
                  enum:
                    - private
                    - public
                taints:
                  description: Taints keep Applications off this cluster unless they tolerate them. Distributions ignore taints.
                  type: array
                  items:
                    type: object
                    required:
                      - key
                      - effect
                    properties:
                      key:
                        type: string
                        description: The key of the taint.
                      value:
                        description: The value of the taint.
                        type: string
                      effect:
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                        description: The effect on Applications that do not tolerate the taint. `NoSchedule` keeps new replicas away, and `PreferNoSchedule` makes this cluster a last choice. `NoExecute` keeps new replicas away, and also moves those of Applications that have `failover`.
                      timeAdded:
                        description: When the taint was added. If unset, Slipway uses the time at which it first saw the taint.
                        type: string
                        format: date-time
                apiServer:
                  description: The URL of the member's API server. If `secretRef` is also set, this URL replaces the server in that kubeconfig.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(https:\/\/[^\s@]+)?$')
                      message: must be a URL, such as https://api.example:6443
                caData:
                  description: The API server's CA certificate, as base64-encoded PEM.
                  type: string
                  format: byte
                certData:
                  description: A client certificate, as base64-encoded PEM.
                  type: string
                  format: byte
                keyData:
                  description: The private key of the client certificate, as base64-encoded PEM.
                  type: string
                  format: byte
                token:
                  description: A base64-encoded bearer token.
                  type: string
                  format: byte
                secretRef:
                  description: A Secret that holds a kubeconfig for the member. Use it instead of `caData`, `certData`, `keyData` and `token`.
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
                      description: The name of a Secret in the namespace `slipway-system`.
                    key:
                      default: value
                      description: The key of the Secret to read.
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
                  description: The hub namespaces that may deliver to this cluster. Each may deliver only into the namespace of the same name, and only if Slipway made that namespace for it or an administrator handed it over. `*` allows every namespace. If unset, only the administrative namespaces and `ownerNamespace` may deliver.
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        message: must be the name of a namespace, or "*" for all
                allowedKinds:
                  description: The namespaced kinds that teams may deliver to this cluster besides the everyday ones, each as `Kind.group`, such as `Certificate.cert-manager.io`. A team gains whatever the kind's controller will do for it. RBAC and Slipway's own groups cannot be allowed.
                  maxItems: 200
                  type: array
                  items:
                    type: string
                    maxLength: 317
                    x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Z][A-Za-z0-9]*([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                        message: must be a kind and its API group, such as Certificate.cert-manager.io, or a core kind, such as LimitRange
                      - rule: "!(self.substring(self.indexOf('.') + 1) in ['slipway.dev', 'scaling.slipway.dev', 'rocket.hextech.io', 'claim.tmax.io', 'infrastructure.cluster.x-k8s.io', 'config.openshift.io', 'authentication.liqo.io', 'rbac.authorization.k8s.io', 'authorization.openshift.io'])"
                        message: teams may never deliver RBAC or Slipway's own kinds; deliver those from an administrative namespace
                requireApproval:
                  description: "Protects this cluster: it takes no new revision from a team without an approval, whatever the team's own spec says. The administrative namespaces are exempt."
                  type: boolean
                ownerNamespace:
                  description: The hub namespace that claimed this cluster. That namespace may deliver anything to the cluster.
                  type: string
                  maxLength: 63
                peering:
                  description: Settings for this cluster's part in peerings. A Peering also works without them.
                  type: object
                  properties:
                    enabled:
                      default: false
                      description: Makes Slipway handle every nonce, Tenant, Identity, ResourceSlice and Renew in this cluster. If false, Slipway handles only those that belong to a Peering.
                      type: boolean
                    clusterID:
                      description: The cluster's Liqo cluster ID, which can never change. Defaults to the ID that the cluster already has, or else to one derived from the Cluster's name.
                      type: string
                      maxLength: 51
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and "-"
                    namespace:
                      default: liqo
                      description: The namespace, in this cluster, that holds its cluster ID, its keys and its record of grants.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: must be lower-case letters, digits and "-"
                    keyType:
                      description: The type of the key that Slipway generates when it first prepares this cluster. Defaults to `Ed25519`.
                      type: string
                      enum:
                        - Ed25519
                        - ECDSA
                        - RSA
                    certificateLifetimeSeconds:
                      description: How long a certificate is valid. The provider's signer may impose a shorter lifetime. Defaults to one week.
                      type: integer
                      minimum: 600
                      maximum: 31536000
                    apiServer:
                      description: The address at which consumers reach the provider's API server. Defaults to the address that the hub uses.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^(https:\/\/)?[^\s@/]+(:[0-9]+)?(\/[^\s@/]+)*\/?$')
                          message: must be an address, such as https://api.example:6443
                    caData:
                      description: The CA certificate for `apiServer`, as base64-encoded PEM.
                      type: string
                      format: byte
                    trustedCA:
                      description: Leaves the CA out of the credentials that consumers get. Set it if the API server's certificate is signed by an authority that the consumers' systems already trust.
                      type: boolean
                    trustedKeys:
                      description: If set, the provider accepts only consumer keys with these fingerprints. A fingerprint is `sha256:` followed by the SHA-256 of the public key in DER form.
                      maxItems: 1000
                      type: array
                      items:
                        type: string
                        maxLength: 71
                        x-kubernetes-validations:
                          - rule: self.matches(r'^sha256:[0-9a-f]{64}$')
                            message: must be "sha256:" and 64 lower-case hex digits
                    offer:
                      description: The total that all slices together may be granted, for up to 32 resources. For a resource that is not listed, the total is what the cluster's nodes have.
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                    classes:
                      description: The slice classes from which a consumer can choose.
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
                            description: The name of the class. The class `default` always exists; list it here to change its settings.
                          defaults:
                            description: "The amounts that a slice gets of resources that it does not request. They override the built-in defaults: cpu 4, memory 8Gi, pods 110 and ephemeral-storage 20Gi."
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          max:
                            description: The maximum that one slice can get of each resource.
                            type: object
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                          nodeSelector:
                            description: The node selector that the pods of a slice of this class must have.
                            type: object
                            additionalProperties:
                              type: string
                    enforceLimits:
                      description: Makes a slice's quota cap the CPU and memory limits of its pods, as well as their requests.
                      type: boolean
                    nodeLabels:
                      description: Labels that the provider reports in each slice's `status.nodeLabels`.
                      type: object
                      additionalProperties:
                        type: string
                    storageClasses:
                      description: The storage classes to offer to a slice that is granted `storage`. If unset, all of the cluster's storage classes are offered.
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
                      description: The ingress classes to offer. If there are none, slices cannot create Ingresses.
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
                      description: The load balancer classes to offer. If there are none, slices cannot create LoadBalancer or NodePort Services.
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
                      description: Set this if the provider is an EKS cluster. EKS does not sign client certificates, so Slipway issues IAM access keys instead.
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
                          description: The name of the cluster in EKS.
                        region:
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                              message: must be an AWS region, such as eu-west-1
                          description: The AWS region of the cluster.
                        users:
                          description: IAM users that you have created and mapped into the cluster yourself.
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
                                description: The name of the slice that uses this IAM user. If unset, the consumer's control-plane identity uses it.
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
                                description: The ARN of the IAM user.
                              secretName:
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                                description: The name of a Secret in `slipway-system` that holds the user's `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.
                        createUsersWith:
                          description: The CloudAccount with which Slipway creates an IAM user for each identity that `users` does not list.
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
                  description: Whether Slipway may use the cluster. An administrator writes `Approved` or `Rejected`. Slipway changes `Approved` to `Offline` while its probes fail, and back when one succeeds.
                  type: string
                  enum:
                    - Pending
                    - Approved
                    - Rejected
                    - Offline
                lastKeepAliveTime:
                  description: The latest answer to a probe that the watcher has recorded. It records one with each change of status, and at least once in its `--inventory-interval`.
                  type: string
                  format: date-time
                silentSince:
                  description: Set from the first probe that fails or is late until the next answer. Meanwhile every watcher probes the member.
                  type: string
                  format: date-time
                probeError:
                  description: Why the probes fail. It is set once they have failed for the watcher's `--offline-after` seconds.
                  type: string
                failoverClock:
                  description: The timer for failover. It is set while the Cluster is Offline and the cause appears to lie in the member, not in the hub.
                  type: object
                  required:
                    - startedAt
                    - validUntil
                  properties:
                    startedAt:
                      type: string
                      format: date-time
                      description: The time from which an Application's `failover.afterSeconds` is counted.
                    validUntil:
                      type: string
                      format: date-time
                      description: When the clock expires. The watcher keeps extending this time while it can tell that the cluster is down.
                identity:
                  description: Identifies the actual cluster behind this Cluster. Slipway learns it at the first probe.
                  type: object
                  required:
                    - endpoint
                    - since
                  properties:
                    uid:
                      description: The UID of the cluster's `kube-system` namespace. It is unset if the credentials may not read that namespace.
                      type: string
                    endpoint:
                      type: string
                      description: A digest of the cluster's address and CA. It identifies the cluster when `uid` is unset.
                    specId:
                      description: The value that `spec.id` had when the cluster was last seen.
                      type: string
                    since:
                      type: string
                      format: date-time
                      description: When this Cluster's name was first seen to refer to this cluster.
                    incarnation:
                      description: How many times the cluster behind this Cluster's name has been replaced by another.
                      type: integer
                identityConflict:
                  description: Set if the cluster's identity is not the expected one. Slipway sends nothing to the cluster while this is set.
                  type: object
                  required:
                    - reason
                    - message
                  properties:
                    reason:
                      type: string
                      description: "`DifferentCluster` if the credentials lead to another cluster than before. `SameCluster` if another Cluster already refers to the same cluster."
                    message:
                      type: string
                      description: What Slipway found, and how to resolve the conflict.
                kubernetesVersion:
                  description: The version of the member's API server.
                  type: string
                readyNodeCount:
                  description: The number of nodes that are Ready.
                  type: integer
                unhealthNodeCount:
                  description: The number of nodes that are not Ready.
                  type: integer
                capacity:
                  description: The total capacity of all nodes.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                allocatable:
                  description: The total allocatable resources of all nodes.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                infrastructureLabels:
                  description: The labels that Slipway derives for this Cluster from the Infrastructure object inside the member.
                  type: object
                  additionalProperties:
                    type: string
                taintsSeen:
                  description: When Slipway first saw each NoExecute taint that has no `timeAdded`.
                  type: object
                  additionalProperties:
                    type: string
                    format: date-time
                peering:
                  description: Set once Slipway has prepared the cluster for peering, because `spec.peering.enabled` is true or because it is the provider of a Peering.
                  type: object
                  required:
                    - clusterID
                    - answeredBy
                  properties:
                    clusterID:
                      type: string
                      description: The cluster's Liqo cluster ID.
                    answeredBy:
                      type: string
                      enum:
                        - Slipway
                        - Liqo
                      description: Whether Slipway or Liqo handles the Tenants, Identities, ResourceSlices and Renews in the cluster.
                    liqoVersion:
                      description: "If the cluster runs Liqo: its version, unless the image of Liqo's controller manager is not tagged with one."
                      type: string
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
        - name: Version
          jsonPath: .status.source.version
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
          description: A Distribution delivers objects to members of the fleet, keeps them as specified, and removes them when they are no longer wanted.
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
                - targets
              x-kubernetes-validations:
                - rule: "has(self.resource) ? !has(self.source) : has(self.source) || has(self.secretsFrom) && size(self.secretsFrom) > 0"
                  message: set exactly one of resource and source, or set secretsFrom
              properties:
                resource:
                  description: "The manifest to deliver: one object of any kind, or a `List` of objects. An object that has no name takes the Distribution's."
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                source:
                  description: The chart, or the folder of manifests, to deliver in place of `resource`.
                  type: object
                  x-kubernetes-validations:
                    - rule: "[has(self.helm) && has(self.helm.repo), has(self.git), has(self.oci), has(self.http)].exists_one(isSet, isSet)"
                      message: set exactly one of helm.repo, git, oci and http
                    - rule: "!has(self.helm) || has(self.helm.repo) == has(self.helm.chart) && (has(self.helm.repo) || !has(self.helm.version))"
                      message: helm.repo needs helm.chart, and helm.chart and helm.version need helm.repo
                  properties:
                    helm:
                      description: A chart from a Helm repository or an OCI registry. Beside `git`, `oci` or `http`, it holds the settings for the chart that is found there.
                      type: object
                      properties:
                        repo:
                          description: The Helm repository, or the OCI registry and the path under which the chart is. Leave it out for a chart that comes from `git`, `oci` or `http`.
                          type: string
                          maxLength: 2048
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(https?|oci):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                              message: must be a URL such as https://charts.example.com or oci://registry.example.com/charts, without a user or a password; credentials belong in a Repository
                        chart:
                          description: The name of the chart in `repo`.
                          type: string
                          minLength: 1
                          maxLength: 253
                        version:
                          description: A version, or a range such as `4.13.x`. The default is the latest stable version.
                          type: string
                          maxLength: 253
                        releaseName:
                          description: The name of the release. The default is the name of the Distribution or add-on.
                          type: string
                          maxLength: 53
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                              message: 'must be the name of a Helm release: lower-case letters, digits, "-" and "."'
                        values:
                          description: The chart's values. Their texts may hold variables, such as `${slipway.clusterName}`.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        valuesFrom:
                          description: Secrets and ConfigMaps that hold values. They are merged in order, `values` comes after them, and entries with a `targetPath` come last.
                          maxItems: 20
                          type: array
                          items:
                            type: object
                            required:
                              - kind
                              - name
                            properties:
                              kind:
                                type: string
                                enum:
                                  - Secret
                                  - ConfigMap
                              name:
                                type: string
                                maxLength: 253
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                                description: "The name of an object in the Distribution's own namespace. A Secret must have the label `slipway.dev/deliverable: \"true\"`."
                              valuesKey:
                                description: The key to read. The default is `values.yaml`.
                                type: string
                                maxLength: 253
                              targetPath:
                                description: Sets this one value, such as `auth.password`, to the key's text. Without it, the key holds a YAML file of values.
                                type: string
                                minLength: 1
                                maxLength: 1024
                              optional:
                                description: If true, a missing object or key is not an error.
                                type: boolean
                        test:
                          description: Runs the chart's tests on each cluster after an install or an upgrade. A cluster whose tests fail is not healthy, which stops a rollout.
                          type: boolean
                        timeoutSeconds:
                          description: How long each hook or test may run. The default is 300.
                          type: integer
                          minimum: 1
                          maximum: 86400
                    git:
                      description: A folder in a Git repository.
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          type: string
                          maxLength: 2048
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(https?):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                              message: must be a URL such as https://git.example.com/platform/apps.git, without a user or a password; credentials belong in a Repository
                          description: The Git repository.
                        ref:
                          description: A branch, a tag, a full commit id, or a range of version tags such as `1.x`. The default is the repository's default branch.
                          type: string
                          minLength: 1
                          maxLength: 253
                        path:
                          description: The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.
                          type: string
                          maxLength: 1024
                    oci:
                      description: A folder in an OCI artifact.
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          type: string
                          maxLength: 2048
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(oci):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                              message: must be a URL such as oci://registry.example.com/platform/apps, without a user or a password; credentials belong in a Repository
                          description: The repository in an OCI registry, without a tag.
                        ref:
                          description: A tag, a digest, or a range of version tags such as `1.x`. The default is `latest`.
                          type: string
                          minLength: 1
                          maxLength: 253
                        path:
                          description: The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.
                          type: string
                          maxLength: 1024
                    http:
                      description: A file on a web server.
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          type: string
                          maxLength: 2048
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(https?):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                              message: must be a URL such as https://example.com/manifests.yaml, without a user or a password; credentials belong in a Repository
                          description: A YAML file, or a gzipped tar archive.
                        sha256:
                          description: The checksum that the file must have. Without it, Slipway follows the file as it changes.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[0-9a-fA-F]{64}$')
                              message: "must be a SHA-256 checksum: 64 hexadecimal digits"
                        path:
                          description: The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.
                          type: string
                          maxLength: 1024
                    intervalSeconds:
                      description: How often Slipway checks a branch, a tag or a range of versions for something new. The default is 300.
                      type: integer
                      minimum: 1
                      maximum: 604800
                secretsFrom:
                  description: "Secrets in the Distribution's own namespace, which are delivered into `targetNamespace`. Each must have the label `slipway.dev/deliverable: \"true\"`."
                  maxItems: 50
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
                targetNamespace:
                  description: The namespace of a Helm release, and of each object that names none. The default is the Distribution's own.
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                      message: must be the name of a namespace
                targets:
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.selector) || !(has(self.all) && self.all || has(self.includedClusters) && has(self.includedClusters.list) && size(self.includedClusters.list) > 0)"
                      message: selector cannot be combined with all or includedClusters; keep one of them
                  description: The clusters to deliver to.
                  properties:
                    all:
                      description: Delivers to every approved Cluster that is open to this namespace, including Clusters that join later.
                      type: boolean
                    selector:
                      description: Like `all`, but only for the Clusters that match. A cluster that stops matching loses its copies. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                    includedClusters:
                      description: Selects the target Clusters by name.
                      type: object
                      properties:
                        list:
                          description: The target Clusters. If this list is not empty, `all` is ignored.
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
                dependsOn:
                  description: A cluster is given new content only once the current revision of each of these Distributions is healthy there. Removal goes in the reverse order.
                  maxItems: 20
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
                        description: The name of a Distribution in the same namespace.
                deploy:
                  default: true
                  description: Set this to false to suspend delivery. Slipway then writes nothing to the members, and the objects that it has delivered stay. Deleting the Distribution still removes them.
                  type: boolean
                allowSecretsOnClaimedClusters:
                  description: Allows Secrets to be delivered to clusters that another namespace has claimed. The owners of those clusters can read the Secrets there.
                  type: boolean
                overrides:
                  description: Patches and Helm values for selected clusters. They are applied in order.
                  maxItems: 200
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                    x-kubernetes-validations:
                      - rule: "has(self.patch) ? !has(self.jsonPatch) : has(self.jsonPatch) || has(self.values)"
                        message: set exactly one of patch and jsonPatch, or set values
                    properties:
                      clusters:
                        type: object
                        description: The clusters to which this override applies. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                  message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                        description: Selects the objects to patch, by `kind` and `name`. If unset, the override patches an Application's workload, or every object of a Distribution.
                        type: object
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                      patch:
                        description: A JSON merge patch, with two exceptions for lists. Volume mounts are merged by `mountPath`, and a list whose items all have a `name` is merged by name. Any other list is replaced. Set either `patch` or `jsonPatch`.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      jsonPatch:
                        description: A list of JSON Patch operations. `add`, `remove` and `replace` are supported.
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
                      values:
                        description: Helm values for these clusters. They are merged over the source's own.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                rollout:
                  type: object
                  description: Delivers each change in stages, and goes on to the next stage only if the change is healthy. If unset, a change goes to all clusters at once.
                  properties:
                    stages:
                      description: The stages, in order. Clusters that no stage selects form a final stage named `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all remaining clusters; put it last, or select its clusters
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
                            description: The name of the stage. It appears in status, and an approval refers to it.
                          clusters:
                            description: The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                      message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                            description: "How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once."
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all clusters of the stage must stay healthy before the next stage begins.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.
                            type: boolean
                    progressDeadlineSeconds:
                      default: 600
                      description: A cluster counts as failed if the revision is not healthy there for this many seconds.
                      type: integer
                      minimum: 1
                      maximum: 2592000
                    maxFailures:
                      default: 0
                      description: "How many clusters may fail before the rollout fails: a number, or a percentage of all clusters."
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                          message: must be a whole number from 0, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    onFailure:
                      default: RollBack
                      description: What happens when the rollout fails. `RollBack` returns every cluster to the last good revision. `Pause` leaves every cluster as it is.
                      type: string
                      enum:
                        - RollBack
                        - Pause
                    revisionHistoryLimit:
                      default: 10
                      description: How many revisions Slipway keeps, in addition to those that are in use.
                      type: integer
                      minimum: 1
                      maximum: 50
                healthChecks:
                  description: Rules that replace Slipway's own for the health of a kind, written like Flux's `healthCheckExprs`. The variables are the top-level fields of the live object, such as `status`. A change takes effect at once, and makes no revision.
                  maxItems: 50
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                      - current
                    x-kubernetes-validations:
                      - rule: (self.apiVersion.contains('/') && !self.apiVersion.startsWith('/')) || !(self.kind in ['ConfigMap', 'Secret'])
                        message: a ConfigMap or a Secret has no status to check; remove this entry
                    properties:
                      apiVersion:
                        type: string
                        minLength: 1
                        maxLength: 317
                        description: The API version of the objects to check. Only its group is compared.
                      kind:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: The kind of the objects to check.
                      inProgress:
                        description: A CEL expression that is evaluated first. If true, the object is Progressing.
                        type: string
                        minLength: 1
                        maxLength: 4000
                      failed:
                        description: A CEL expression that is evaluated second. If true, the object is Degraded.
                        type: string
                        minLength: 1
                        maxLength: 4000
                      current:
                        type: string
                        minLength: 1
                        maxLength: 4000
                        description: A CEL expression that is evaluated last. If true, the object is Healthy, and otherwise Progressing.
                ignoreFields:
                  description: Fields of the delivered objects that Slipway leaves to others. It uses the manifest's value when it creates the object. After that it never changes the field, and a change in the member is not drift.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    required:
                      - paths
                    properties:
                      target:
                        description: Selects the objects, by `kind` and `name`. If unset, the rule is for an Application's workload, or for every object of a Distribution.
                        type: object
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                      paths:
                        minItems: 1
                        maxItems: 50
                        type: array
                        description: The fields, as JSON pointers such as `/spec/replicas`. A number is a position in a list of the manifest, and `*` stands for every item or key. Write `~1` for a `/` in a key.
                        items:
                          type: string
                          maxLength: 512
                driftPolicy:
                  description: What Slipway does when someone changes or deletes a delivered object in a member. The default, `Repair`, restores the object. `Report` only shows the drift in status.
                  type: string
                  enum:
                    - Repair
                    - Report
                adoptExisting:
                  description: Allows Slipway to take over an object that already exists in a member, if that object has no owner or its owner no longer exists on the hub.
                  type: boolean
                keepOnDelete:
                  description: Leaves the delivered objects running when this object is deleted, or when it stops using a cluster for any other reason. Slipway then no longer manages them.
                  type: boolean
                deletionTimeoutSeconds:
                  default: 300
                  description: How long the deletion of this object waits for members to remove the delivered objects. After that, Slipway leaves the remaining objects behind and names them in an Event.
                  type: integer
                  minimum: 0
                  maximum: 604800
            status:
              type: object
              x-kubernetes-map-type: atomic
              properties:
                phase:
                  description: The state of the Distribution. It is `Ready` once every target has the current revision. If `spec.rollout` is set, or another Distribution depends on this one, the revision must also be healthy on every target.
                  type: string
                  enum:
                    - Progressing
                    - Deleting
                    - Ready
                    - NotReady
                    - Paused
                    - Stalled
                reason:
                  description: The reason for the phase, as one CamelCase word.
                  type: string
                conditions:
                  description: One condition for each cluster, keyed by the name of the Cluster.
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
                source:
                  type: object
                  description: What Slipway has fetched and stored for `spec.source` and `spec.secretsFrom`.
                  properties:
                    version:
                      description: The chart's version, the commit or the digest that is being delivered.
                      type: string
                    usesLookup:
                      description: True if the chart calls Helm's `lookup`, which finds nothing in Slipway.
                      type: boolean
                    pin:
                      description: The entry of `pinned` that is being delivered.
                      type: string
                    spec:
                      description: A digest of the content of the spec that it has.
                      type: string
                    request:
                      description: A digest of all that it was made from, with the versions of the Secrets.
                      type: string
                    fetched:
                      description: The result of the last fetch, with a digest of what was asked for.
                      type: object
                      required:
                        - request
                        - version
                        - archive
                      properties:
                        request:
                          type: string
                        version:
                          type: string
                        archive:
                          type: string
                    lastSeenVersion:
                      description: The version that the last check or fetch found.
                      type: string
                    changesSeen:
                      description: A counter of the checks that found something new. A change wakes the workflow.
                      type: integer
                    checkFailure:
                      description: Why the last check for a new version failed. Delivery goes on meanwhile.
                      type: string
                    problem:
                      description: Why the source could not be fetched or rendered. The earlier content stays.
                      type: object
                      required:
                        - reason
                        - message
                        - spec
                        - request
                      properties:
                        reason:
                          type: string
                        message:
                          type: string
                        spec:
                          type: string
                          description: A digest of the content of the spec that has this problem.
                        request:
                          type: string
                          description: A digest of what was tried. Slipway tries again when that changes.
                        access:
                          description: "If a fetch failed: a digest of the Repositories and their credentials at the time."
                          type: string
                    pinned:
                      description: What is stored in `slipway-system` for each revision, oldest first.
                      type: array
                      items:
                        type: object
                        required:
                          - pin
                        properties:
                          version:
                            description: The chart's version, the commit or the digest that was fetched.
                            type: string
                          pin:
                            type: string
                            description: The SHA-256 of the stored values and settings.
                          archive:
                            description: The SHA-256 of the stored files.
                            type: string
                          renders:
                            description: The SHA-256 of the stored output for the clusters.
                            type: string
                dependents:
                  description: The Distributions that name this one in `spec.dependsOn`. While there is any, Slipway follows the health of this one.
                  type: array
                  items:
                    type: string
                dependencies:
                  description: The Distributions in whose `status.dependents` this one may be listed.
                  type: array
                  items:
                    type: string
                matchedSelector:
                  description: A digest of the last `spec.targets.selector` that selected a cluster. Another selector that selects none removes no copies.
                  type: string
                copies:
                  description: What has been delivered to each cluster. Clusters in the same state share one entry.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - reason
                    properties:
                      clusters:
                        type: array
                        description: The names of clusters that have the same revision and state.
                        items:
                          type: string
                      stage:
                        description: The rollout stage to which these clusters belong.
                        type: string
                      reason:
                        type: string
                        description: The state of these clusters, as one CamelCase word.
                      message:
                        description: What is wrong. At most 50 entries have a message.
                        type: string
                      revision:
                        description: The revision that these clusters have, or are being given.
                        type: integer
                      replicas:
                        description: The number of replicas on each of these clusters, if placement sets it.
                        type: integer
                      health:
                        description: The health of the revision on these clusters. It is reported only for an Application, for a Distribution that another depends on, or if `spec.rollout` or `spec.healthChecks` is set.
                        type: string
                        enum:
                          - Healthy
                          - Suspended
                          - Progressing
                          - Unknown
                          - Missing
                          - Degraded
                      unhealthySince:
                        description: Since when the revision has not been healthy. `progressDeadlineSeconds` counts from this time.
                        type: string
                        format: date-time
                      applied:
                        description: A digest of the manifests that Slipway last applied.
                        type: string
                      content:
                        description: "Without a rollout: the digest of the spec's content that Slipway last applied. It shows what these clusters have when they become protected, or when a rollout is added."
                        type: string
                      basis:
                        description: A digest of what this state was reached from. While it holds, Slipway sends these clusters no request unless it sees a change in them.
                        type: string
                      counters:
                        description: "For an Application on several clusters: the numbers in its workload's status on each of these."
                        type: object
                        additionalProperties:
                          type: number
                      observed:
                        description: A digest of the objects as Slipway last saw them in the member. The watcher wakes the workflow when the objects no longer match it.
                        type: string
                      runs:
                        description: Records how delivered Jobs and Pods ended, so that Slipway does not run them twice.
                        type: array
                        items:
                          type: string
                      incarnation:
                        description: The Cluster's `status.identity.incarnation` when this entry was written. It shows whether the cluster behind the name has been replaced since.
                        type: integer
                      isVerified:
                        description: True once Slipway has checked that these clusters hold no content that is newer than the hub's record.
                        type: boolean
                      awaitsApproval:
                        description: True if these clusters are protected, and the content that they are due is not approved. They keep the content that was approved last, if there is any.
                        type: boolean
                      waitsFor:
                        description: The dependency for which new content waits on these clusters, and what it lacks.
                        type: string
                inventory:
                  description: The objects and clusters that Slipway may have written to. Slipway records them before each delivery, and uses the record to find what it must remove.
                  type: object
                  required:
                    - objects
                    - clusters
                  properties:
                    objects:
                      type: array
                      description: The objects that may have been delivered, besides those in `packed`.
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
                    packed:
                      description: The lists of objects that are too long for status. Each is kept in a Secret.
                      type: array
                      items:
                        type: object
                        required:
                          - secret
                          - digest
                          - count
                        properties:
                          secret:
                            type: string
                            description: The name of the Secret in `slipway-system` that lists the objects.
                          digest:
                            type: string
                            description: A digest of the list.
                          count:
                            type: integer
                            description: The number of objects in the list.
                    split:
                      description: "For objects that cannot be told from the spec alone: a digest of those that are still `wanted`, and how many of the first entries in `objects` and in `packed` no longer are."
                      type: object
                      required:
                        - wanted
                        - formerObjects
                        - formerParts
                      properties:
                        wanted:
                          type: string
                        formerObjects:
                          type: integer
                        formerParts:
                          type: integer
                    clusters:
                      type: array
                      description: The clusters to which they may have been delivered.
                      items:
                        type: string
                lastValidSpec:
                  description: The last spec that Slipway began to deliver. It stays in force while a later spec is invalid.
                  type: object
                  required:
                    - source
                  properties:
                    source:
                      type: string
                      description: The UID and the generation of the object that had this spec.
                    packed:
                      description: The spec, compressed, if it is small and holds no Secret. Otherwise it is kept in a Secret in `slipway-system`.
                      type: string
                    isStored:
                      description: True once that Secret has been written.
                      type: boolean
                released:
                  description: The objects that Slipway most recently left running in members and stopped managing.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - objects
                    properties:
                      clusters:
                        type: array
                        description: The clusters in which the objects were left.
                        items:
                          type: string
                      objects:
                        type: array
                        description: The released objects. At most 50 are listed.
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
                              description: The Distribution or Application that is to take the object over, if there is one.
                              type: string
                      generation:
                        description: The `metadata.generation` at which the objects were released.
                        type: integer
                knownContent:
                  description: Slipway's record of when the content last changed. A hub that was restored from a backup uses it to recognise copies that were delivered after the backup.
                  type: object
                  required:
                    - until
                    - spec
                  properties:
                    until:
                      type: string
                      description: When Slipway last accepted new content from the spec. It writes this time into the annotation `slipway.dev/changed-at` of each copy that it changes. A copy with a later time is newer than this status.
                    gap:
                      description: A period of which the hub has no record. It runs `from` the last change that the backup knows, if there is a backup, `to` the time when this object was created or restored.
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
                      description: A digest of the content that the spec had at the time in `until`.
                    uid:
                      description: The UID of the object for which this record was written. After a restore, it differs from `metadata.uid`.
                      type: string
                    handledRetry:
                      description: The last value of the annotation `slipway.dev/retry` that Slipway acted on.
                      type: string
                isAdministrative:
                  description: "Whether this object is in an administrative namespace, if that differs from the default. It grants nothing: it tells the watcher whether a Cluster that is not open to the namespace concerns the object."
                  type: boolean
                rollout:
                  type: object
                  required:
                    - revision
                    - phase
                    - passed
                    - history
                    - serial
                  description: The progress of the rollout. It is present only if `spec.rollout` is set, or if its removal waits for an approver.
                  properties:
                    revision:
                      type: integer
                      description: The number of the revision that the current spec describes.
                    stableRevision:
                      description: The number of the last good revision, which is the latest one that passed every stage.
                      type: integer
                    phase:
                      type: string
                      enum:
                        - Progressing
                        - Complete
                        - Failed
                        - RollingBack
                        - RolledBack
                      description: The phase of the rollout. `Failed` means that the rollout stopped and was not rolled back.
                    passed:
                      type: array
                      description: The stages that the revision has passed.
                      items:
                        type: string
                    stage:
                      description: The stage that is in progress, or the stage in which the failure happened.
                      type: string
                    step:
                      description: What the current stage is doing.
                      type: string
                      enum:
                        - AwaitingApproval
                        - Updating
                        - Soaking
                    soakingSince:
                      description: When the soak began, which is when all clusters of the stage were healthy.
                      type: string
                      format: date-time
                    waitingFor:
                      description: The clusters that the stage is waiting for. At most 100 are listed.
                      type: array
                      items:
                        type: string
                    cause:
                      description: The cause of the failure.
                      type: string
                    stages:
                      description: "For each stage: its `name`, its number of `clusters`, and how many of them are `healthy` on this revision."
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
                    late:
                      description: The clusters that missed the rollout of the last good revision, and have not been healthy with it yet.
                      type: array
                      items:
                        type: object
                        required:
                          - clusters
                        properties:
                          clusters:
                            type: array
                            description: The names of late clusters that are in the same state.
                            items:
                              type: string
                          previousRevision:
                            description: The good revision that they had before. It is absent for clusters that had none.
                            type: integer
                          rolledBackTo:
                            description: The revision to which they were rolled back, because the last good one failed there.
                            type: integer
                          cause:
                            description: The cause of that failure.
                            type: string
                    salt:
                      description: A random value that keeps a workload's record of its configuration from revealing a Secret.
                      type: string
                    history:
                      type: array
                      description: The revisions that Slipway keeps, and the outcome of each.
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
                      description: A counter of the changes to this record. It keeps a Temporal run that was reset from repeating an earlier change.
                    handledRetry:
                      description: The last value of the annotation `slipway.dev/retry` that Slipway acted on.
                      type: string
                    handledUndo:
                      description: The last value of the annotation `slipway.dev/rollout-undo` that Slipway acted on.
                      type: string
                approvals:
                  maxItems: 100
                  type: array
                  description: The decisions that Slipway has taken over from Approvals. Each allows one `revision` to enter one `stage`.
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
                rejections:
                  description: The requests that an approver has rejected. Slipway asks again after a change or a retry.
                  type: array
                  items:
                    type: object
                    required:
                      - request
                      - by
                    properties:
                      request:
                        type: string
                      by:
                        type: string
                      reason:
                        type: string
                gates:
                  description: The last accepted `spec.rollout`, if it has a stage with `requireApproval`. Its stages apply for as long as an edit that weakens them waits for an approver.
                  type: object
                  properties:
                    stages:
                      description: The stages, in order. Clusters that no stage selects form a final stage named `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all remaining clusters; put it last, or select its clusters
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
                            description: The name of the stage. It appears in status, and an approval refers to it.
                          clusters:
                            description: The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                      message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                            description: "How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once."
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all clusters of the stage must stay healthy before the next stage begins.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.
                            type: boolean
                    progressDeadlineSeconds:
                      default: 600
                      description: A cluster counts as failed if the revision is not healthy there for this many seconds.
                      type: integer
                      minimum: 1
                      maximum: 2592000
                    maxFailures:
                      default: 0
                      description: "How many clusters may fail before the rollout fails: a number, or a percentage of all clusters."
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                          message: must be a whole number from 0, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    onFailure:
                      default: RollBack
                      description: What happens when the rollout fails. `RollBack` returns every cluster to the last good revision. `Pause` leaves every cluster as it is.
                      type: string
                      enum:
                        - RollBack
                        - Pause
                    revisionHistoryLimit:
                      default: 10
                      description: How many revisions Slipway keeps, in addition to those that are in use.
                      type: integer
                      minimum: 1
                      maximum: 50
                protection:
                  type: object
                  required:
                    - targets
                    - standby
                    - approved
                    - inForce
                    - serial
                    - salt
                  description: What is approved for the clusters that have `spec.requireApproval`. It is present only if such a cluster concerns a team's object.
                  properties:
                    targets:
                      type: array
                      description: The protected clusters among the targets.
                      items:
                        type: string
                    standby:
                      type: array
                      description: The protected clusters to which an Application could fail over.
                      items:
                        type: string
                    specified:
                      description: The digest of the spec's content. With a rollout, its history has that instead.
                      type: string
                    approved:
                      type: array
                      description: The `digest` of each approved content, and the `clusters` that may take it.
                      items:
                        type: object
                        required:
                          - digest
                          - clusters
                        properties:
                          digest:
                            type: string
                          clusters:
                            type: array
                            items:
                              type: string
                    inForce:
                      type: array
                      description: The content that each cluster keeps while newer content waits for an approver.
                      items:
                        type: object
                        required:
                          - digest
                          - clusters
                        properties:
                          digest:
                            type: string
                          clusters:
                            type: array
                            items:
                              type: string
                    serial:
                      type: integer
                      description: A counter of the approvals. A change of it wakes the workflow.
                    salt:
                      type: string
                      description: A random value that keeps an Approval from revealing the content's digest.
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: An Application runs one workload on clusters that Slipway chooses, and keeps it running there.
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
                  description: The manifest of the workload, which can be of any kind. If it has no name or no namespace, it takes the Application's.
                  x-kubernetes-preserve-unknown-fields: true
                replicas:
                  description: The number of replicas. It replaces the number in `template`. It does not apply to Jobs, CronJobs, DaemonSets and Pods, which have no replicas.
                  type: integer
                  minimum: 0
                  maximum: 1000000
                regions:
                  minItems: 1
                  maxItems: 1000
                  type: array
                  description: The regions in which the workload may run. A Cluster's `spec.region` must be one of them.
                  items:
                    type: string
                    maxLength: 253
                cloudArea:
                  default: public
                  description: The kind of cloud in which the workload may run. A Cluster's `spec.cloudArea` must equal it.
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
                  description: The environment of the workload. If a Cluster has the label `slipway.dev/environment`, or failing that the label `environment`, the label's value must equal this field. A Cluster with neither label accepts every environment.
                tolerations:
                  description: The taints of Clusters that this Application tolerates. They are written like a Pod's tolerations.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.key) && self.key != '' || has(self.operator) && self.operator == 'Exists'
                        message: a toleration without a key matches nothing; give a key, or set operator to Exists
                    properties:
                      key:
                        description: The key of the taint to tolerate. An empty key with the operator `Exists` tolerates every taint.
                        type: string
                        maxLength: 317
                      operator:
                        description: "`Equal` compares the taint's value with `value`, and `Exists` accepts any value. Defaults to `Equal`."
                        type: string
                        enum:
                          - ""
                          - Equal
                          - Exists
                      value:
                        description: The value that the taint must have when `operator` is `Equal`.
                        type: string
                      effect:
                        description: The effect to tolerate. If unset, all three effects are tolerated.
                        type: string
                        enum:
                          - ""
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      tolerationSeconds:
                        description: How long the replicas stay on a cluster after it gets a NoExecute taint. If unset, they stay indefinitely.
                        type: integer
                placement:
                  description: Spreads the workload over several clusters. If unset, the workload runs on one cluster.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.weights) || has(self.replicas) && self.replicas == 'DivideByWeight'"
                      message: "weights are used only with replicas: DivideByWeight; set that, or remove the weights"
                  properties:
                    spread:
                      description: "How many of the clusters that fit are used: one, one in each region, or all. Defaults to `One`, or to `All` if `placement.replicas` divides the replicas."
                      type: string
                      enum:
                        - One
                        - OnePerRegion
                        - All
                    replicas:
                      description: How the replicas are shared among the chosen clusters. The default, `Duplicate`, runs the full number on each cluster. The other two values divide the number, by `weights` or by free capacity.
                      type: string
                      enum:
                        - Duplicate
                        - DivideByWeight
                        - DivideByCapacity
                    clusters:
                      description: Limits placement to these clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                      description: The weights for `DivideByWeight`. A cluster takes its weight from the first entry that selects it. A cluster that no entry selects has weight 1.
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
                            description: Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                      message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                            description: The weight of each selected cluster. A cluster with weight 0 gets no replicas.
                    moveWithoutData:
                      description: Allows a workload that has volume claims to move to another cluster. Volumes do not move with it, so the workload starts there with empty volumes.
                      type: boolean
                failover:
                  description: Moves replicas away from a cluster that is Offline or has a NoExecute taint. If unset, the replicas stay there.
                  type: object
                  properties:
                    afterSeconds:
                      default: 120
                      description: How long a cluster may be silent before its replicas move. The time counts from the Offline Cluster's `status.failoverClock.startedAt`, which is normally its last answer.
                      type: integer
                      minimum: 0
                      maximum: 604800
                traits:
                  description: Extra objects that Slipway generates and delivers with the workload, such as a Service.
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
                        description: "The kind of trait: `service` or `podunavailablebudget`. Slipway leaves out a trait of any other kind, and reports it in status."
                      template:
                        description: The trait's settings, as YAML or JSON in a string.
                        type: string
                        maxLength: 65536
                      version:
                        description: "Informational only: Slipway does not act on it."
                        type: string
                overrides:
                  description: Patches that change the delivered objects on selected clusters. They are applied in order.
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
                        description: The clusters to which this override applies. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                  message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                        description: Selects the objects to patch, by `kind` and `name`. If unset, the override patches an Application's workload, or every object of a Distribution.
                        type: object
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                      patch:
                        description: A JSON merge patch, with two exceptions for lists. Volume mounts are merged by `mountPath`, and a list whose items all have a `name` is merged by name. Any other list is replaced. Set either `patch` or `jsonPatch`.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      jsonPatch:
                        description: A list of JSON Patch operations. `add`, `remove` and `replace` are supported.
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
                  description: Delivers each change in stages, and goes on to the next stage only if the change is healthy. If unset, a change goes to all clusters at once.
                  properties:
                    stages:
                      description: The stages, in order. Clusters that no stage selects form a final stage named `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all remaining clusters; put it last, or select its clusters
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
                            description: The name of the stage. It appears in status, and an approval refers to it.
                          clusters:
                            description: The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                      message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                            description: "How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once."
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all clusters of the stage must stay healthy before the next stage begins.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.
                            type: boolean
                    progressDeadlineSeconds:
                      default: 600
                      description: A cluster counts as failed if the revision is not healthy there for this many seconds.
                      type: integer
                      minimum: 1
                      maximum: 2592000
                    maxFailures:
                      default: 0
                      description: "How many clusters may fail before the rollout fails: a number, or a percentage of all clusters."
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                          message: must be a whole number from 0, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    onFailure:
                      default: RollBack
                      description: What happens when the rollout fails. `RollBack` returns every cluster to the last good revision. `Pause` leaves every cluster as it is.
                      type: string
                      enum:
                        - RollBack
                        - Pause
                    revisionHistoryLimit:
                      default: 10
                      description: How many revisions Slipway keeps, in addition to those that are in use.
                      type: integer
                      minimum: 1
                      maximum: 50
                healthChecks:
                  description: Rules that replace Slipway's own for the health of a kind, written like Flux's `healthCheckExprs`. The variables are the top-level fields of the live object, such as `status`. A change takes effect at once, and makes no revision.
                  maxItems: 50
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                      - current
                    x-kubernetes-validations:
                      - rule: (self.apiVersion.contains('/') && !self.apiVersion.startsWith('/')) || !(self.kind in ['ConfigMap', 'Secret'])
                        message: a ConfigMap or a Secret has no status to check; remove this entry
                    properties:
                      apiVersion:
                        type: string
                        minLength: 1
                        maxLength: 317
                        description: The API version of the objects to check. Only its group is compared.
                      kind:
                        type: string
                        minLength: 1
                        maxLength: 63
                        description: The kind of the objects to check.
                      inProgress:
                        description: A CEL expression that is evaluated first. If true, the object is Progressing.
                        type: string
                        minLength: 1
                        maxLength: 4000
                      failed:
                        description: A CEL expression that is evaluated second. If true, the object is Degraded.
                        type: string
                        minLength: 1
                        maxLength: 4000
                      current:
                        type: string
                        minLength: 1
                        maxLength: 4000
                        description: A CEL expression that is evaluated last. If true, the object is Healthy, and otherwise Progressing.
                ignoreFields:
                  description: Fields of the delivered objects that Slipway leaves to others. It uses the manifest's value when it creates the object. After that it never changes the field, and a change in the member is not drift.
                  maxItems: 100
                  type: array
                  items:
                    type: object
                    required:
                      - paths
                    properties:
                      target:
                        description: Selects the objects, by `kind` and `name`. If unset, the rule is for an Application's workload, or for every object of a Distribution.
                        type: object
                        properties:
                          kind:
                            type: string
                          name:
                            type: string
                      paths:
                        minItems: 1
                        maxItems: 50
                        type: array
                        description: The fields, as JSON pointers such as `/spec/replicas`. A number is a position in a list of the manifest, and `*` stands for every item or key. Write `~1` for a `/` in a key.
                        items:
                          type: string
                          maxLength: 512
                driftPolicy:
                  description: What Slipway does when someone changes or deletes a delivered object in a member. The default, `Repair`, restores the object. `Report` only shows the drift in status.
                  type: string
                  enum:
                    - Repair
                    - Report
                adoptExisting:
                  description: Allows Slipway to take over an object that already exists in a member, if that object has no owner or its owner no longer exists on the hub.
                  type: boolean
                keepOnDelete:
                  description: Leaves the delivered objects running when this object is deleted, or when it stops using a cluster for any other reason. Slipway then no longer manages them.
                  type: boolean
                deletionTimeoutSeconds:
                  default: 300
                  description: How long the deletion of this object waits for members to remove the delivered objects. After that, Slipway leaves the remaining objects behind and names them in an Event.
                  type: integer
                  minimum: 0
                  maximum: 604800
            status:
              type: object
              x-kubernetes-map-type: atomic
              properties:
                phase:
                  default: Pending
                  description: "`Scheduling` means that the workload cannot be placed, and `Running` that it has been placed. The Ready condition says whether the workload is healthy."
                  type: string
                  enum:
                    - Pending
                    - Scheduling
                    - Running
                clusters:
                  description: The clusters on which the workload is placed.
                  type: array
                  items:
                    type: string
                type:
                  description: The workload's kind, in the plural.
                  type: string
                applicationDetails:
                  description: A copy of the workload's own status, which Slipway keeps up to date. If the workload runs on several clusters, this holds the sums of its counters.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                conditions:
                  description: The conditions Ready, Reconciling and Stalled. In addition, SuccessedScale says whether the workload was written, and SuccessedUpdate whether the traits were.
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
                  description: Slipway's placement decision.
                  type: object
                  required:
                    - shares
                    - basis
                  properties:
                    shares:
                      type: array
                      description: The current placement. Each entry lists `clusters` and the number of `replicas` that each of those clusters runs.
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
                      description: "During a move: the previous placement, in the same form as `shares`. These replicas keep running until the new ones are healthy."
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
                      description: "During a move: the clusters that gain replicas."
                      type: array
                      items:
                        type: string
                    problem:
                      description: Says why some or all of the replicas could not be placed.
                      type: string
                    peak:
                      description: "For a workload with volume claims whose replicas are divided: the highest number of replicas that each cluster has run. Added replicas go back to those clusters first, because their volumes are there."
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
                          description: The clusters that the workload would have left if it had no volumes.
                          items:
                            type: string
                        isConflict:
                          type: boolean
                          description: True if the spec no longer allows one of these clusters. False if the spec only prefers other clusters.
                    refusals:
                      description: Why clusters were not chosen, for up to 100 clusters. If `problem` is unset, only the clusters that lacked room are listed.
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
                      description: "When Slipway next reconsiders the placement: when a toleration expires, when a failover is due, or when free capacity is measured again."
                      type: string
                      format: date-time
                    basis:
                      type: string
                      description: A digest of the spec and the Clusters on which the placement was based. Slipway decides again when the digest changes.
                    handledRebalance:
                      description: The last value of the annotation `slipway.dev/rebalance` that Slipway acted on.
                      type: string
                copies:
                  description: What has been delivered to each cluster. Clusters in the same state share one entry.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - reason
                    properties:
                      clusters:
                        type: array
                        description: The names of clusters that have the same revision and state.
                        items:
                          type: string
                      stage:
                        description: The rollout stage to which these clusters belong.
                        type: string
                      reason:
                        type: string
                        description: The state of these clusters, as one CamelCase word.
                      message:
                        description: What is wrong. At most 50 entries have a message.
                        type: string
                      revision:
                        description: The revision that these clusters have, or are being given.
                        type: integer
                      replicas:
                        description: The number of replicas on each of these clusters, if placement sets it.
                        type: integer
                      health:
                        description: The health of the revision on these clusters. It is reported only for an Application, for a Distribution that another depends on, or if `spec.rollout` or `spec.healthChecks` is set.
                        type: string
                        enum:
                          - Healthy
                          - Suspended
                          - Progressing
                          - Unknown
                          - Missing
                          - Degraded
                      unhealthySince:
                        description: Since when the revision has not been healthy. `progressDeadlineSeconds` counts from this time.
                        type: string
                        format: date-time
                      applied:
                        description: A digest of the manifests that Slipway last applied.
                        type: string
                      content:
                        description: "Without a rollout: the digest of the spec's content that Slipway last applied. It shows what these clusters have when they become protected, or when a rollout is added."
                        type: string
                      basis:
                        description: A digest of what this state was reached from. While it holds, Slipway sends these clusters no request unless it sees a change in them.
                        type: string
                      counters:
                        description: "For an Application on several clusters: the numbers in its workload's status on each of these."
                        type: object
                        additionalProperties:
                          type: number
                      observed:
                        description: A digest of the objects as Slipway last saw them in the member. The watcher wakes the workflow when the objects no longer match it.
                        type: string
                      runs:
                        description: Records how delivered Jobs and Pods ended, so that Slipway does not run them twice.
                        type: array
                        items:
                          type: string
                      incarnation:
                        description: The Cluster's `status.identity.incarnation` when this entry was written. It shows whether the cluster behind the name has been replaced since.
                        type: integer
                      isVerified:
                        description: True once Slipway has checked that these clusters hold no content that is newer than the hub's record.
                        type: boolean
                      awaitsApproval:
                        description: True if these clusters are protected, and the content that they are due is not approved. They keep the content that was approved last, if there is any.
                        type: boolean
                      waitsFor:
                        description: The dependency for which new content waits on these clusters, and what it lacks.
                        type: string
                inventory:
                  description: The objects and clusters that Slipway may have written to. Slipway records them before each delivery, and uses the record to find what it must remove.
                  type: object
                  required:
                    - objects
                    - clusters
                  properties:
                    objects:
                      type: array
                      description: The objects that may have been delivered, besides those in `packed`.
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
                    packed:
                      description: The lists of objects that are too long for status. Each is kept in a Secret.
                      type: array
                      items:
                        type: object
                        required:
                          - secret
                          - digest
                          - count
                        properties:
                          secret:
                            type: string
                            description: The name of the Secret in `slipway-system` that lists the objects.
                          digest:
                            type: string
                            description: A digest of the list.
                          count:
                            type: integer
                            description: The number of objects in the list.
                    split:
                      description: "For objects that cannot be told from the spec alone: a digest of those that are still `wanted`, and how many of the first entries in `objects` and in `packed` no longer are."
                      type: object
                      required:
                        - wanted
                        - formerObjects
                        - formerParts
                      properties:
                        wanted:
                          type: string
                        formerObjects:
                          type: integer
                        formerParts:
                          type: integer
                    clusters:
                      type: array
                      description: The clusters to which they may have been delivered.
                      items:
                        type: string
                lastValidSpec:
                  description: The last spec that Slipway began to deliver. It stays in force while a later spec is invalid.
                  type: object
                  required:
                    - source
                  properties:
                    source:
                      type: string
                      description: The UID and the generation of the object that had this spec.
                    packed:
                      description: The spec, compressed, if it is small and holds no Secret. Otherwise it is kept in a Secret in `slipway-system`.
                      type: string
                    isStored:
                      description: True once that Secret has been written.
                      type: boolean
                released:
                  description: The objects that Slipway most recently left running in members and stopped managing.
                  type: array
                  items:
                    type: object
                    required:
                      - clusters
                      - objects
                    properties:
                      clusters:
                        type: array
                        description: The clusters in which the objects were left.
                        items:
                          type: string
                      objects:
                        type: array
                        description: The released objects. At most 50 are listed.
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
                              description: The Distribution or Application that is to take the object over, if there is one.
                              type: string
                      generation:
                        description: The `metadata.generation` at which the objects were released.
                        type: integer
                knownContent:
                  description: Slipway's record of when the content last changed. A hub that was restored from a backup uses it to recognise copies that were delivered after the backup.
                  type: object
                  required:
                    - until
                    - spec
                  properties:
                    until:
                      type: string
                      description: When Slipway last accepted new content from the spec. It writes this time into the annotation `slipway.dev/changed-at` of each copy that it changes. A copy with a later time is newer than this status.
                    gap:
                      description: A period of which the hub has no record. It runs `from` the last change that the backup knows, if there is a backup, `to` the time when this object was created or restored.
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
                      description: A digest of the content that the spec had at the time in `until`.
                    uid:
                      description: The UID of the object for which this record was written. After a restore, it differs from `metadata.uid`.
                      type: string
                    handledRetry:
                      description: The last value of the annotation `slipway.dev/retry` that Slipway acted on.
                      type: string
                isAdministrative:
                  description: "Whether this object is in an administrative namespace, if that differs from the default. It grants nothing: it tells the watcher whether a Cluster that is not open to the namespace concerns the object."
                  type: boolean
                rollout:
                  type: object
                  required:
                    - revision
                    - phase
                    - passed
                    - history
                    - serial
                  description: The progress of the rollout. It is present only if `spec.rollout` is set, or if its removal waits for an approver.
                  properties:
                    revision:
                      type: integer
                      description: The number of the revision that the current spec describes.
                    stableRevision:
                      description: The number of the last good revision, which is the latest one that passed every stage.
                      type: integer
                    phase:
                      type: string
                      enum:
                        - Progressing
                        - Complete
                        - Failed
                        - RollingBack
                        - RolledBack
                      description: The phase of the rollout. `Failed` means that the rollout stopped and was not rolled back.
                    passed:
                      type: array
                      description: The stages that the revision has passed.
                      items:
                        type: string
                    stage:
                      description: The stage that is in progress, or the stage in which the failure happened.
                      type: string
                    step:
                      description: What the current stage is doing.
                      type: string
                      enum:
                        - AwaitingApproval
                        - Updating
                        - Soaking
                    soakingSince:
                      description: When the soak began, which is when all clusters of the stage were healthy.
                      type: string
                      format: date-time
                    waitingFor:
                      description: The clusters that the stage is waiting for. At most 100 are listed.
                      type: array
                      items:
                        type: string
                    cause:
                      description: The cause of the failure.
                      type: string
                    stages:
                      description: "For each stage: its `name`, its number of `clusters`, and how many of them are `healthy` on this revision."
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
                    late:
                      description: The clusters that missed the rollout of the last good revision, and have not been healthy with it yet.
                      type: array
                      items:
                        type: object
                        required:
                          - clusters
                        properties:
                          clusters:
                            type: array
                            description: The names of late clusters that are in the same state.
                            items:
                              type: string
                          previousRevision:
                            description: The good revision that they had before. It is absent for clusters that had none.
                            type: integer
                          rolledBackTo:
                            description: The revision to which they were rolled back, because the last good one failed there.
                            type: integer
                          cause:
                            description: The cause of that failure.
                            type: string
                    salt:
                      description: A random value that keeps a workload's record of its configuration from revealing a Secret.
                      type: string
                    history:
                      type: array
                      description: The revisions that Slipway keeps, and the outcome of each.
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
                      description: A counter of the changes to this record. It keeps a Temporal run that was reset from repeating an earlier change.
                    handledRetry:
                      description: The last value of the annotation `slipway.dev/retry` that Slipway acted on.
                      type: string
                    handledUndo:
                      description: The last value of the annotation `slipway.dev/rollout-undo` that Slipway acted on.
                      type: string
                approvals:
                  maxItems: 100
                  type: array
                  description: The decisions that Slipway has taken over from Approvals. Each allows one `revision` to enter one `stage`.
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
                rejections:
                  description: The requests that an approver has rejected. Slipway asks again after a change or a retry.
                  type: array
                  items:
                    type: object
                    required:
                      - request
                      - by
                    properties:
                      request:
                        type: string
                      by:
                        type: string
                      reason:
                        type: string
                gates:
                  description: The last accepted `spec.rollout`, if it has a stage with `requireApproval`. Its stages apply for as long as an edit that weakens them waits for an approver.
                  type: object
                  properties:
                    stages:
                      description: The stages, in order. Clusters that no stage selects form a final stage named `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all remaining clusters; put it last, or select its clusters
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
                            description: The name of the stage. It appears in status, and an approval refers to it.
                          clusters:
                            description: The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                      message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                            description: "How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once."
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all clusters of the stage must stay healthy before the next stage begins.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.
                            type: boolean
                    progressDeadlineSeconds:
                      default: 600
                      description: A cluster counts as failed if the revision is not healthy there for this many seconds.
                      type: integer
                      minimum: 1
                      maximum: 2592000
                    maxFailures:
                      default: 0
                      description: "How many clusters may fail before the rollout fails: a number, or a percentage of all clusters."
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                          message: must be a whole number from 0, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    onFailure:
                      default: RollBack
                      description: What happens when the rollout fails. `RollBack` returns every cluster to the last good revision. `Pause` leaves every cluster as it is.
                      type: string
                      enum:
                        - RollBack
                        - Pause
                    revisionHistoryLimit:
                      default: 10
                      description: How many revisions Slipway keeps, in addition to those that are in use.
                      type: integer
                      minimum: 1
                      maximum: 50
                protection:
                  type: object
                  required:
                    - targets
                    - standby
                    - approved
                    - inForce
                    - serial
                    - salt
                  description: What is approved for the clusters that have `spec.requireApproval`. It is present only if such a cluster concerns a team's object.
                  properties:
                    targets:
                      type: array
                      description: The protected clusters among the targets.
                      items:
                        type: string
                    standby:
                      type: array
                      description: The protected clusters to which an Application could fail over.
                      items:
                        type: string
                    specified:
                      description: The digest of the spec's content. With a rollout, its history has that instead.
                      type: string
                    approved:
                      type: array
                      description: The `digest` of each approved content, and the `clusters` that may take it.
                      items:
                        type: object
                        required:
                          - digest
                          - clusters
                        properties:
                          digest:
                            type: string
                          clusters:
                            type: array
                            items:
                              type: string
                    inForce:
                      type: array
                      description: The content that each cluster keeps while newer content waits for an approver.
                      items:
                        type: object
                        required:
                          - digest
                          - clusters
                        properties:
                          digest:
                            type: string
                          clusters:
                            type: array
                            items:
                              type: string
                    serial:
                      type: integer
                      description: A counter of the approvals. A change of it wakes the workflow.
                    salt:
                      type: string
                      description: A random value that keeps an Approval from revealing the content's digest.
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: repositories.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: slipway.dev
  scope: Cluster
  names:
    kind: Repository
    listKind: RepositoryList
    plural: repositories
    singular: repository
    categories:
      - slipway
  conversion:
    strategy: None
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: URL
          jsonPath: .spec.url
          type: string
        - name: Namespaces
          jsonPath: .spec.allowedNamespaces
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A Repository says which namespaces may fetch charts and manifests from under one URL, and with which credentials.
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
                - url
              properties:
                url:
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(https?|oci):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                      message: must be a URL such as https://git.example.com/platform, without a user or a password; credentials belong in a Repository
                    - rule: "!self.contains('?') && !self.contains('*')"
                      message: must be a prefix, with no query and no wildcard
                  description: The Repository covers this URL and everything under it. The prefix ends at a slash, so `/team` does not cover `/team-b`.
                secretRef:
                  description: "The credentials: a Secret with the keys `username` and `password`, or with the key `token`."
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
                      description: The name of a Secret in the namespace `slipway-system`.
                caBundle:
                  description: PEM certificates of the authorities to trust, in place of the system's.
                  type: string
                  maxLength: 262144
                  x-kubernetes-validations:
                    - rule: self.contains('-----BEGIN CERTIFICATE-----')
                      message: must hold PEM certificates as text, not in base64
                allowedNamespaces:
                  description: The namespaces whose Distributions may use this Repository, or `"*"` for all. Administrative namespaces always may.
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        message: must be the name of a namespace, or "*" for all
                insecureAllowHTTP:
                  description: Allows plain HTTP to a host other than loopback. Anyone on the path can then read the credentials and change what is delivered.
                  type: boolean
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
  conversion:
    strategy: None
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
          description: A ClusterClaim is a team's request for a cluster. Slipway builds the cluster once the claim is approved.
          type: object
          required:
            - spec
          x-kubernetes-validations:
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in ['Approved', 'Cluster Deleted', 'ClusterDeleted']) || self.spec == oldSelf.spec"
              message: a claim cannot be modified after approval; use a ClusterUpdateClaim to scale or upgrade its cluster, or a new claim to get a different cluster
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in ['Approved']) || has(self.status) && has(self.status.phase) && self.status.phase in ['Approved', 'Error', 'Cluster Deleted', 'ClusterDeleted']"
              message: an approval cannot be taken back; delete the cluster with "slipway delete" instead
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in ['Cluster Deleted', 'ClusterDeleted']) || has(self.status) && has(self.status.phase) && self.status.phase in ['Cluster Deleted', 'ClusterDeleted']"
              message: this claim's cluster was deleted; delete the claim and create a new one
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
                  description: The name of the cluster. It must be unique in this namespace.
                version:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
                  description: The Kubernetes version, such as `v1.34.3`. The account must have an image for this version.
                provider:
                  type: string
                  enum:
                    - AWS
                    - vSphere
                    - Harvester
                  description: The platform on which the cluster is built.
                masterNum:
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: cannot be an even number, because etcd needs a majority; use 1, 3 or 5
                  description: The number of masters (control-plane machines). It must be odd.
                workerNum:
                  type: integer
                  minimum: 1
                  maximum: 500
                  description: The number of workers in the pool named `default`.
                workerPools:
                  description: More pools of workers, each with its own machines, zones, labels and taints.
                  maxItems: 20
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: has(self.replicas) != has(self.autoscale)
                        message: set exactly one of replicas and autoscale
                      - rule: "!has(self.autoscale) || !has(self.zones) || self.autoscale.max >= size(self.zones)"
                        message: autoscale.max is shared among the zones, so it cannot be less than their number
                    properties:
                      name:
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must start with a letter and hold only lower-case letters, digits and "-"
                          - rule: self != 'default'
                            message: '"default" is the pool that workerNum describes; choose another name'
                        description: The name of the pool. Its Nodes have it in the label `slipway.dev/pool`.
                      replicas:
                        description: The number of machines. Set either this or `autoscale`.
                        type: integer
                        minimum: 0
                        maximum: 500
                      autoscale:
                        description: Lets cluster-autoscaler choose the number of machines, within these bounds. Limits count the pool at `max`.
                        type: object
                        required:
                          - min
                          - max
                        x-kubernetes-validations:
                          - rule: self.min <= self.max
                            message: min cannot be more than max
                        properties:
                          min:
                            type: integer
                            minimum: 0
                            maximum: 500
                            description: The fewest machines that the pool may have. It can be 0.
                          max:
                            type: integer
                            minimum: 1
                            maximum: 500
                            description: The most machines that the pool may have.
                      zones:
                        description: The zones over which the machines are spread evenly. If unset, the platform chooses.
                        minItems: 1
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: set
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      labels:
                        description: Labels for the pool's Nodes. A change replaces no machine.
                        type: object
                        maxProperties: 32
                        x-kubernetes-validations:
                          - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                            message: each key must be the key of a label, such as env or example.com/team
                          - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                            message: labels under slipway.dev/ are reserved for Slipway; choose another key
                          - rule: self.all(key, !key.matches(r'^(node-role\.kubernetes\.io\/(control-plane|master)$|(beta\.|topology\.|failure-domain\.beta\.)?kubernetes\.io\/|node\.kubernetes\.io\/instance-type$)'))
                            message: Kubernetes itself labels a Node with its name, system, type and zone, and marks the masters; take that label out, and use the pool's zones to choose a zone
                        additionalProperties:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      taints:
                        description: Taints for the pool's Nodes. A change replaces no machine.
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - key
                          - effect
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !self.matches(r'^[^/]{254}')
                                  message: must be the key of a label, such as env or example.com/team
                                - rule: "!self.matches(r'(^|\\.)slipway\\.dev\\/')"
                                  message: labels under slipway.dev/ are reserved for Slipway; choose another key
                                - rule: "!self.matches(r'^node\\.(cloudprovider\\.)?kubernetes\\.io\\/')"
                                  message: Kubernetes uses this taint for a Node's own state; choose another key
                              description: The key of the taint.
                            value:
                              description: The value of the taint.
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                  message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What happens to a Pod that does not tolerate the taint.
                      maxSurge:
                        description: How many extra machines may exist while the pool's machines are being replaced. Defaults to `operations.maxSurge`.
                        type: integer
                        minimum: 1
                        maximum: 25
                      aws:
                        description: The machines of the pool, if `provider` is `AWS`.
                        type: object
                        properties:
                          instanceType:
                            description: The instance type. Defaults to the default pool's.
                            type: string
                            minLength: 1
                            maxLength: 64
                          diskSize:
                            description: The size of the root volume, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 8
                            maximum: 65536
                          spot:
                            description: Uses spot instances, which cost less and which AWS may take back at any time.
                            type: boolean
                      vsphere:
                        description: The machines of the pool, if `provider` is `vSphere`.
                        type: object
                        properties:
                          cpus:
                            description: The number of CPUs of each VM. Defaults to the default pool's.
                            type: integer
                            minimum: 2
                          memoryMiB:
                            description: The memory of each VM, in MiB. Defaults to the default pool's.
                            type: integer
                            minimum: 2048
                          diskGiB:
                            description: The size of the first disk of each VM, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 20
                      harvester:
                        description: The machines of the pool, if `provider` is `Harvester`.
                        type: object
                        properties:
                          template:
                            description: The name of a HarvesterMachineTemplate in the claim's namespace. Defaults to the default pool's.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                lifetimeSeconds:
                  description: Makes the cluster temporary. Slipway **deletes the cluster** this many seconds after it has been built.
                  type: integer
                  minimum: 1
                  maximum: 315360000
                clusterLabels:
                  description: Labels for the cluster's Cluster object, by which Distributions and stages select it. A claim may set only those in the account's `spec.allowedClusterLabels`.
                  type: object
                  maxProperties: 32
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                      message: each key must be the key of a label, such as env or example.com/team
                    - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                      message: labels under slipway.dev/ are reserved for Slipway; choose another key
                  additionalProperties:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                        message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                accountName:
                  description: The CloudAccount with which to build. It can be left out if exactly one account for the provider is open to this namespace.
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                providerAwsSpec:
                  description: Settings for AWS. They are used only if `provider` is `AWS`.
                  type: object
                  properties:
                    region:
                      description: The AWS region in which to build. Defaults to `ap-northeast-2`.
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
                      description: The instance type of the masters. Defaults to `t3.medium`.
                      type: string
                      maxLength: 64
                    workerType:
                      description: The instance type of the workers. Defaults to `t3.medium`.
                      type: string
                      maxLength: 64
                    masterDiskSize:
                      description: The size of each master's root volume, in GiB. Defaults to 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                    workerDiskSize:
                      description: The size of each worker's root volume, in GiB. Defaults to 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                providerVsphereSpec:
                  description: Settings for vSphere. They are used only if `provider` is `vSphere`.
                  type: object
                  properties:
                    podCidr:
                      description: The address range of pods. Defaults to `10.0.0.0/16`.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    vcenterIp:
                      description: The address of vCenter. It must be the account's `vsphere.server`, so Slipway also uses it to choose among accounts.
                      type: string
                      maxLength: 1024
                    vcenterThumbprint:
                      description: "The SHA-256 or SHA-1 digest that vCenter's certificate must have when provisioning starts. This is an additional check: the account must trust the certificate too."
                      type: string
                      maxLength: 1024
                    vcenterKcpIp:
                      description: The IPv4 address of the cluster's API server. kube-vip announces it from one of the masters. Required.
                      type: string
                      maxLength: 1024
                    vcenterDataCenter:
                      description: The name or inventory path of the datacenter. Defaults to the account's datacenter.
                      type: string
                      maxLength: 1024
                    vcenterDataStore:
                      description: The name or inventory path of the datastore. Defaults to the account's datastore.
                      type: string
                      maxLength: 1024
                    vcenterResourcePool:
                      description: The name or inventory path of the resource pool, such as `cluster-1/Resources`. Defaults to the account's resource pool.
                      type: string
                      maxLength: 1024
                    vcenterFolder:
                      description: The name or inventory path of the folder for the VMs. Defaults to `vm`, the datacenter's top VM folder.
                      type: string
                      maxLength: 1024
                    vcenterNetwork:
                      description: The name or inventory path of the port group, which must offer DHCP. Defaults to `VM Network`.
                      type: string
                      maxLength: 1024
                    vcenterTemplate:
                      description: The name or inventory path of the template to clone. It must contain the claimed Kubernetes version. Defaults to the account's image for that version.
                      type: string
                      maxLength: 1024
                    vcenterCpuNum:
                      description: The number of CPUs of each VM. Defaults to 2.
                      type: integer
                      minimum: 2
                    vcenterMemSize:
                      description: The memory of each VM, in MiB. Defaults to 4096.
                      type: integer
                      minimum: 2048
                    vcenterDiskSize:
                      description: The size of each VM's first disk, in GiB. Defaults to 20, or to the size of the template's disk if that is larger.
                      type: integer
                      minimum: 20
                    masterSize:
                      description: A size for the masters alone. `vcenterCpuNum`, `vcenterMemSize` and `vcenterDiskSize` apply to whatever has no size of its own.
                      type: object
                      properties:
                        cpus:
                          description: The number of CPUs of each master. Defaults to the default pool's.
                          type: integer
                          minimum: 2
                        memoryMiB:
                          description: The memory of each master, in MiB. Defaults to the default pool's.
                          type: integer
                          minimum: 2048
                        diskGiB:
                          description: The size of the first disk of each master, in GiB. Defaults to the default pool's.
                          type: integer
                          minimum: 20
                    vmPassword:
                      description: The password of root on each VM's console. Anyone who can read the claim can read this password. If unset, Slipway generates one and stores it in Secret `<clusterName>-vm-password`.
                      type: string
                      maxLength: 1024
                providerHarvesterSpec:
                  description: The Harvester templates from which to build. They are used only if `provider` is `Harvester`, and default to the account's templates.
                  type: object
                  properties:
                    clusterTemplate:
                      description: The name of the HarvesterClusterTemplate. It must be in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    masterTemplate:
                      description: The name of the HarvesterMachineTemplate for masters. It must be in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    workerTemplate:
                      description: The name of the HarvesterMachineTemplate for workers. It must be in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
            status:
              type: object
              properties:
                phase:
                  description: The phase of the claim. An approver decides by writing `Approved` or `Rejected`. Slipway treats `Admitted` as `Awaiting`, and `ClusterDeleted` as `Cluster Deleted`.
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
                  description: Why the claim is in this phase. If an approver writes a reason, Slipway keeps it.
                  type: string
                approvedGeneration:
                  description: The `metadata.generation` of the claim when it was approved.
                  type: integer
                autoApproved:
                  description: True if the account's limits gave the approval. Slipway withdraws such an approval if the claim's machines outgrow `autoApproveSize` before provisioning starts.
                  type: boolean
                rejectedGeneration:
                  description: The `metadata.generation` of the claim when it was rejected. After an edit, the claim awaits a new decision.
                  type: integer
                clusterId:
                  description: The `spec.id` of the ProvisionedCluster that Slipway created for this claim.
                  type: string
                needsApprover:
                  description: True if the claim came from a backup or from another hub. A person must then approve it, because `autoApprove` does not apply.
                  type: boolean
                observedUID:
                  description: The UID of the object for which this status was written. After a restore, it differs from `metadata.uid`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A ClusterUpdateClaim is a team's request to scale, upgrade or relabel its cluster. Slipway applies it once, after it is approved.
          type: object
          required:
            - spec
          x-kubernetes-validations:
            - rule: oldSelf.?status.?phase.orValue('') != 'Approved' || self.spec == oldSelf.spec
              message: an update claim cannot be modified after approval; make a new one
            - rule: "!oldSelf.?status.?appliedAt.hasValue() || self.?status.?phase.orValue('') == 'Approved'"
              message: this update claim has been applied, so it must stay Approved; create another update claim to change the cluster back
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
                - rule: has(self.updatedMasterNum) || has(self.updatedWorkerNum) || has(self.updatedWorkerPools) || has(self.updatedVersion) || has(self.updatedClusterLabels)
                  message: this update claim changes nothing; set updatedMasterNum, updatedWorkerNum, updatedWorkerPools, updatedVersion or updatedClusterLabels
              properties:
                clusterName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The `clusterName` of a cluster that was claimed in this namespace.
                updatedMasterNum:
                  description: The new number of masters. It must be odd.
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: cannot be an even number, because etcd needs a majority; use 1, 3 or 5
                updatedWorkerNum:
                  description: The new number of workers in the pool named `default`.
                  type: integer
                  minimum: 1
                  maximum: 500
                updatedWorkerPools:
                  description: Adds, changes or removes pools by name. Other pools stay, and so do the fields that an entry leaves out. `replicas` and `autoscale` replace each other. `labels`, `taints` and `zones` are each replaced whole. `aws`, `vsphere` and `harvester` are merged field by field.
                  minItems: 1
                  maxItems: 40
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "!has(self.replicas) || !has(self.autoscale)"
                        message: set replicas or autoscale, not both
                      - rule: self.?remove.orValue(false) != (has(self.replicas) || has(self.autoscale) || has(self.zones) || has(self.labels) || has(self.taints) || has(self.maxSurge) || has(self.aws) || has(self.vsphere) || has(self.harvester))
                        message: "either set the fields of the pool that change, or set remove: true and nothing else"
                    properties:
                      name:
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must start with a letter and hold only lower-case letters, digits and "-"
                          - rule: self != 'default'
                            message: '"default" is the pool that workerNum describes; choose another name'
                        description: The name of the pool. Its Nodes have it in the label `slipway.dev/pool`.
                      replicas:
                        description: The number of machines. Set either this or `autoscale`.
                        type: integer
                        minimum: 0
                        maximum: 500
                      autoscale:
                        description: Lets cluster-autoscaler choose the number of machines, within these bounds. Limits count the pool at `max`.
                        type: object
                        required:
                          - min
                          - max
                        x-kubernetes-validations:
                          - rule: self.min <= self.max
                            message: min cannot be more than max
                        properties:
                          min:
                            type: integer
                            minimum: 0
                            maximum: 500
                            description: The fewest machines that the pool may have. It can be 0.
                          max:
                            type: integer
                            minimum: 1
                            maximum: 500
                            description: The most machines that the pool may have.
                      zones:
                        description: The new zones, all of them. With an empty list, the platform chooses.
                        minItems: 0
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: set
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      labels:
                        description: Labels for the pool's Nodes. A change replaces no machine.
                        type: object
                        maxProperties: 32
                        x-kubernetes-validations:
                          - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                            message: each key must be the key of a label, such as env or example.com/team
                          - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                            message: labels under slipway.dev/ are reserved for Slipway; choose another key
                          - rule: self.all(key, !key.matches(r'^(node-role\.kubernetes\.io\/(control-plane|master)$|(beta\.|topology\.|failure-domain\.beta\.)?kubernetes\.io\/|node\.kubernetes\.io\/instance-type$)'))
                            message: Kubernetes itself labels a Node with its name, system, type and zone, and marks the masters; take that label out, and use the pool's zones to choose a zone
                        additionalProperties:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      taints:
                        description: Taints for the pool's Nodes. A change replaces no machine.
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - key
                          - effect
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !self.matches(r'^[^/]{254}')
                                  message: must be the key of a label, such as env or example.com/team
                                - rule: "!self.matches(r'(^|\\.)slipway\\.dev\\/')"
                                  message: labels under slipway.dev/ are reserved for Slipway; choose another key
                                - rule: "!self.matches(r'^node\\.(cloudprovider\\.)?kubernetes\\.io\\/')"
                                  message: Kubernetes uses this taint for a Node's own state; choose another key
                              description: The key of the taint.
                            value:
                              description: The value of the taint.
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                  message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What happens to a Pod that does not tolerate the taint.
                      maxSurge:
                        description: How many extra machines may exist while the pool's machines are being replaced. Defaults to `operations.maxSurge`.
                        type: integer
                        minimum: 1
                        maximum: 25
                      aws:
                        description: The machines of the pool, if `provider` is `AWS`.
                        type: object
                        properties:
                          instanceType:
                            description: The instance type. Defaults to the default pool's.
                            type: string
                            minLength: 1
                            maxLength: 64
                          diskSize:
                            description: The size of the root volume, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 8
                            maximum: 65536
                          spot:
                            description: Uses spot instances, which cost less and which AWS may take back at any time.
                            type: boolean
                      vsphere:
                        description: The machines of the pool, if `provider` is `vSphere`.
                        type: object
                        properties:
                          cpus:
                            description: The number of CPUs of each VM. Defaults to the default pool's.
                            type: integer
                            minimum: 2
                          memoryMiB:
                            description: The memory of each VM, in MiB. Defaults to the default pool's.
                            type: integer
                            minimum: 2048
                          diskGiB:
                            description: The size of the first disk of each VM, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 20
                      harvester:
                        description: The machines of the pool, if `provider` is `Harvester`.
                        type: object
                        properties:
                          template:
                            description: The name of a HarvesterMachineTemplate in the claim's namespace. Defaults to the default pool's.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                      remove:
                        description: Removes the pool, after draining its Nodes.
                        type: boolean
                updatedVersion:
                  description: The Kubernetes version to upgrade to. It can be several minor versions ahead.
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
                updatedClusterLabels:
                  description: "The new `clusterLabels`, all of them: a label that is left out is removed. The account's `spec.allowedClusterLabels` must allow each change."
                  type: object
                  maxProperties: 32
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                      message: each key must be the key of a label, such as env or example.com/team
                    - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                      message: labels under slipway.dev/ are reserved for Slipway; choose another key
                  additionalProperties:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                        message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
            status:
              type: object
              properties:
                phase:
                  description: The phase of the update claim. An approver decides by writing `Approved` or `Rejected`. Slipway never writes `Cluster Deleted`.
                  type: string
                  enum:
                    - Awaiting
                    - Approved
                    - Rejected
                    - Error
                    - Cluster Deleted
                reason:
                  description: Why the update claim is in this phase. If an approver writes a reason, Slipway keeps it.
                  type: string
                currentMasterNum:
                  description: The cluster's number of masters when this update claim was created or last edited.
                  type: integer
                currentWorkerNum:
                  description: The cluster's number of workers when this update claim was created or last edited.
                  type: integer
                currentWorkerPools:
                  description: "If this update claim changes pools: the cluster's `workerPools` when it was created or last edited."
                  maxItems: 20
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must start with a letter and hold only lower-case letters, digits and "-"
                          - rule: self != 'default'
                            message: '"default" is the pool that workerNum describes; choose another name'
                        description: The name of the pool. Its Nodes have it in the label `slipway.dev/pool`.
                      replicas:
                        description: The number of machines. Set either this or `autoscale`.
                        type: integer
                        minimum: 0
                        maximum: 500
                      autoscale:
                        description: Lets cluster-autoscaler choose the number of machines, within these bounds. Limits count the pool at `max`.
                        type: object
                        required:
                          - min
                          - max
                        x-kubernetes-validations:
                          - rule: self.min <= self.max
                            message: min cannot be more than max
                        properties:
                          min:
                            type: integer
                            minimum: 0
                            maximum: 500
                            description: The fewest machines that the pool may have. It can be 0.
                          max:
                            type: integer
                            minimum: 1
                            maximum: 500
                            description: The most machines that the pool may have.
                      zones:
                        description: The zones over which the machines are spread evenly. If unset, the platform chooses.
                        minItems: 1
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: set
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      labels:
                        description: Labels for the pool's Nodes. A change replaces no machine.
                        type: object
                        maxProperties: 32
                        x-kubernetes-validations:
                          - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                            message: each key must be the key of a label, such as env or example.com/team
                          - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                            message: labels under slipway.dev/ are reserved for Slipway; choose another key
                          - rule: self.all(key, !key.matches(r'^(node-role\.kubernetes\.io\/(control-plane|master)$|(beta\.|topology\.|failure-domain\.beta\.)?kubernetes\.io\/|node\.kubernetes\.io\/instance-type$)'))
                            message: Kubernetes itself labels a Node with its name, system, type and zone, and marks the masters; take that label out, and use the pool's zones to choose a zone
                        additionalProperties:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      taints:
                        description: Taints for the pool's Nodes. A change replaces no machine.
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - key
                          - effect
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !self.matches(r'^[^/]{254}')
                                  message: must be the key of a label, such as env or example.com/team
                                - rule: "!self.matches(r'(^|\\.)slipway\\.dev\\/')"
                                  message: labels under slipway.dev/ are reserved for Slipway; choose another key
                                - rule: "!self.matches(r'^node\\.(cloudprovider\\.)?kubernetes\\.io\\/')"
                                  message: Kubernetes uses this taint for a Node's own state; choose another key
                              description: The key of the taint.
                            value:
                              description: The value of the taint.
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                  message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What happens to a Pod that does not tolerate the taint.
                      maxSurge:
                        description: How many extra machines may exist while the pool's machines are being replaced. Defaults to `operations.maxSurge`.
                        type: integer
                        minimum: 1
                        maximum: 25
                      aws:
                        description: The machines of the pool, if `provider` is `AWS`.
                        type: object
                        properties:
                          instanceType:
                            description: The instance type. Defaults to the default pool's.
                            type: string
                            minLength: 1
                            maxLength: 64
                          diskSize:
                            description: The size of the root volume, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 8
                            maximum: 65536
                          spot:
                            description: Uses spot instances, which cost less and which AWS may take back at any time.
                            type: boolean
                      vsphere:
                        description: The machines of the pool, if `provider` is `vSphere`.
                        type: object
                        properties:
                          cpus:
                            description: The number of CPUs of each VM. Defaults to the default pool's.
                            type: integer
                            minimum: 2
                          memoryMiB:
                            description: The memory of each VM, in MiB. Defaults to the default pool's.
                            type: integer
                            minimum: 2048
                          diskGiB:
                            description: The size of the first disk of each VM, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 20
                      harvester:
                        description: The machines of the pool, if `provider` is `Harvester`.
                        type: object
                        properties:
                          template:
                            description: The name of a HarvesterMachineTemplate in the claim's namespace. Defaults to the default pool's.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                currentVersion:
                  description: The cluster's version when this update claim was created or last edited.
                  type: string
                currentClusterLabels:
                  description: "If this update claim changes them: the cluster's `clusterLabels` when it was created or last edited."
                  type: object
                  additionalProperties:
                    type: string
                rejectedGeneration:
                  description: The `metadata.generation` of the update claim when it was rejected. After an edit, it awaits a new decision.
                  type: integer
                approvedAt:
                  description: When Slipway saw the approval. A cluster's update claims are applied in this order.
                  type: string
                  format: date-time
                poolSizes:
                  description: A digest of the sizes of the pools' machines when the update claim asked for its approval. If they change before the claim is applied, it needs a new approval.
                  type: string
                appliedAt:
                  description: When Slipway wrote the requested values into the ProvisionedCluster's spec.
                  type: string
                  format: date-time
                completedAt:
                  description: When the cluster reached all of the requested values.
                  type: string
                  format: date-time
                needsApprover:
                  description: True if the claim came from a backup or from another hub. A person must then approve it, because `autoApprove` does not apply.
                  type: boolean
                observedUID:
                  description: The UID of the object for which this status was written. After a restore, it differs from `metadata.uid`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A CloudAccount gives Slipway access to one platform. It says which namespaces may build clusters there, and which images and add-ons those clusters get.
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
                - rule: "!has(self.limits) || self.limits.all(limit, !has(limit.autoApproveSize) || (self.provider == 'AWS' ? !has(limit.autoApproveSize.cpus) && !has(limit.autoApproveSize.memory) : !has(limit.autoApproveSize.instanceTypes)))"
                  message: in autoApproveSize, use instanceTypes on AWS, and cpus and memory on the other platforms
                - rule: self.provider == 'AWS' || !has(self.backups) || has(self.backups.credentialsSecretRef)
                  message: only an account on AWS can use its own credentials for backups; set backups.credentialsSecretRef
                - rule: self.provider == oldSelf.provider
                  message: the provider of an account cannot be changed; create another CloudAccount
              properties:
                provider:
                  type: string
                  enum:
                    - AWS
                    - vSphere
                    - Harvester
                  description: The platform that this account gives access to. It cannot be changed.
                allowedNamespaces:
                  description: The namespaces whose claims may use this account. `*` allows every namespace. If unset, no namespace may use the account.
                  maxItems: 1000
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                        message: must be the name of a namespace, or "*" for all
                credentialsSecretRef:
                  description: The Secret with the platform's credentials. For AWS, its keys are `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`; without a Secret, Slipway uses the worker's own AWS credentials. For vSphere, its keys are `username` and `password`. For Harvester, its key is `kubeconfig`.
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
                      description: The name of a Secret in the namespace `slipway-system`.
                apiProxyURL:
                  description: An HTTP CONNECT proxy through which the hub reaches the API servers of this account's clusters.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^https?:\/\/[^\s]+$')
                      message: must be a URL, such as http://proxy.example:3128
                registration:
                  description: Settings for the Cluster object that Slipway creates when it has built a cluster with this account.
                  default: {}
                  type: object
                  properties:
                    region:
                      description: The Cluster's `spec.region`. Defaults to the AWS region, to the vSphere datacenter, or on Harvester to the name of this account.
                      type: string
                    cloudArea:
                      default: public
                      description: The Cluster's `spec.cloudArea`.
                      type: string
                      enum:
                        - private
                        - public
                    labels:
                      description: Labels to put on the Cluster. For a key in `allowedClusterLabels`, a claim may choose another value.
                      type: object
                      additionalProperties:
                        type: string
                allowedClusterLabels:
                  description: The labels that claims may ask for in `spec.clusterLabels`. If unset, they may ask for none.
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    required:
                      - key
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !self.matches(r'^[^/]{254}')
                            message: must be the key of a label, such as env or example.com/team
                          - rule: "!self.matches(r'(^|\\.)slipway\\.dev\\/')"
                            message: labels under slipway.dev/ are reserved for Slipway; choose another key
                        description: The key of a label that claims may set.
                      values:
                        description: The values that claims may give it. If unset, any value is allowed.
                        minItems: 1
                        maxItems: 100
                        type: array
                        items:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                images:
                  description: The machine image for each Kubernetes version. Slipway uses the first entry that matches. Required on AWS.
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
                        description: The Kubernetes version that is installed in the image.
                      id:
                        description: "AWS only: the id of an AMI. Set either `id` or `name`."
                        type: string
                        minLength: 1
                        maxLength: 255
                      name:
                        description: The name of an AMI, a vSphere template or a Harvester image. In an AMI name, `*` matches any text, and Slipway uses the newest AMI that matches.
                        type: string
                        minLength: 1
                        maxLength: 255
                      owner:
                        default: self
                        description: "AWS only: the AWS account that owns the AMI given in `name`."
                        type: string
                        minLength: 1
                        maxLength: 64
                      region:
                        description: "AWS only: limits this entry to one region."
                        type: string
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]{2,4}(-[a-z]+)+-[0-9]+$')
                            message: must be an AWS region, such as eu-west-1
                machines:
                  description: Files, commands and kubeadm settings to add to the boot of every machine.
                  type: object
                  properties:
                    kubeadm:
                      description: Overrides of the kubeadm configuration that Slipway generates. Objects are merged, lists are appended to Slipway's, and any other value replaces Slipway's.
                      type: object
                      properties:
                        clusterConfiguration:
                          description: Settings that Slipway merges into kubeadm's ClusterConfiguration.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        initConfiguration:
                          description: Settings that Slipway merges into kubeadm's InitConfiguration of the first master.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        joinConfiguration:
                          description: Settings that Slipway merges into kubeadm's JoinConfiguration of every other machine.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kubeletConfiguration:
                          description: Settings that Slipway merges into kubeadm's KubeletConfiguration.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kubeProxyConfiguration:
                          description: Settings that Slipway merges into kubeadm's KubeProxyConfiguration.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    files:
                      description: Files that are written on every machine before any command runs.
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
                            description: The absolute path of the file on the machine.
                          content:
                            type: string
                            description: The content of the file.
                          permissions:
                            default: "0644"
                            description: The mode of the file, as four octal digits.
                            type: string
                            maxLength: 4
                            x-kubernetes-validations:
                              - rule: self.matches(r'^0[0-7]{3}$')
                                message: must be four octal digits in quotes, such as "0644"
                    preKubeadmCommands:
                      description: Bash commands that every machine runs before kubeadm. If a command fails, the boot stops.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                    postKubeadmCommands:
                      description: Bash commands that every machine runs after kubeadm.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                addons:
                  description: Charts and manifests that Slipway installs in each cluster, in order, after the machines have joined. One of them must install a network plugin, or the nodes never become Ready.
                  maxItems: 50
                  type: array
                  x-kubernetes-validations:
                    - rule: self.all(addon, !has(addon.source) || self.exists_one(other, other.name == addon.name))
                      message: an add-on with a source needs a name that no other add-on has
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: "[has(self.manifest), has(self.secretRef), has(self.source)].exists_one(isSet, isSet)"
                        message: set exactly one of manifest, secretRef and source
                      - rule: "!self.?source.?intervalSeconds.hasValue()"
                        message: an add-on is not checked for new versions; remove source.intervalSeconds, or let a Distribution take the add-on over
                      - rule: "!self.?source.?helm.?test.orValue(false)"
                        message: an add-on's tests are never run; remove source.helm.test
                      - rule: self.?source.?helm.?timeoutSeconds.orValue(0) <= 1500
                        message: an add-on's hook may run for 1500 seconds at most; lower source.helm.timeoutSeconds
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                            message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                        description: The name of the add-on, as it appears in status and in error messages.
                      manifest:
                        description: The add-on as YAML documents. Slipway fills in the `${slipway.…}` variables in their values. Set one of `manifest`, `secretRef` and `source`.
                        type: string
                      secretRef:
                        description: Reads the YAML documents from a Secret. Use it for a manifest that is large or confidential.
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
                            description: The name of a Secret in the namespace `slipway-system`.
                          key:
                            default: value
                            description: The key of the Secret to read.
                            type: string
                            maxLength: 253
                      source:
                        description: A chart, a kustomization or plain YAML, with the fields of a Distribution's `spec.source`, except `intervalSeconds` and `helm.test`. `valuesFrom` reads the namespace `slipway-system`.
                        type: object
                        x-kubernetes-validations:
                          - rule: "[has(self.helm) && has(self.helm.repo), has(self.git), has(self.oci), has(self.http)].exists_one(isSet, isSet)"
                            message: set exactly one of helm.repo, git, oci and http
                          - rule: "!has(self.helm) || has(self.helm.repo) == has(self.helm.chart) && (has(self.helm.repo) || !has(self.helm.version))"
                            message: helm.repo needs helm.chart, and helm.chart and helm.version need helm.repo
                        properties:
                          helm:
                            description: A chart from a Helm repository or an OCI registry. Beside `git`, `oci` or `http`, it holds the settings for the chart that is found there.
                            type: object
                            properties:
                              repo:
                                description: The Helm repository, or the OCI registry and the path under which the chart is. Leave it out for a chart that comes from `git`, `oci` or `http`.
                                type: string
                                maxLength: 2048
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^(https?|oci):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                                    message: must be a URL such as https://charts.example.com or oci://registry.example.com/charts, without a user or a password; credentials belong in a Repository
                              chart:
                                description: The name of the chart in `repo`.
                                type: string
                                minLength: 1
                                maxLength: 253
                              version:
                                description: A version, or a range such as `4.13.x`. The default is the latest stable version.
                                type: string
                                maxLength: 253
                              releaseName:
                                description: The name of the release. The default is the name of the Distribution or add-on.
                                type: string
                                maxLength: 53
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                                    message: 'must be the name of a Helm release: lower-case letters, digits, "-" and "."'
                              values:
                                description: The chart's values. Their texts may hold variables, such as `${slipway.clusterName}`.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              valuesFrom:
                                description: Secrets and ConfigMaps that hold values. They are merged in order, `values` comes after them, and entries with a `targetPath` come last.
                                maxItems: 20
                                type: array
                                items:
                                  type: object
                                  required:
                                    - kind
                                    - name
                                  properties:
                                    kind:
                                      type: string
                                      enum:
                                        - Secret
                                        - ConfigMap
                                    name:
                                      type: string
                                      maxLength: 253
                                      x-kubernetes-validations:
                                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                                      description: "The name of an object in the Distribution's own namespace. A Secret must have the label `slipway.dev/deliverable: \"true\"`."
                                    valuesKey:
                                      description: The key to read. The default is `values.yaml`.
                                      type: string
                                      maxLength: 253
                                    targetPath:
                                      description: Sets this one value, such as `auth.password`, to the key's text. Without it, the key holds a YAML file of values.
                                      type: string
                                      minLength: 1
                                      maxLength: 1024
                                    optional:
                                      description: If true, a missing object or key is not an error.
                                      type: boolean
                              test:
                                description: Runs the chart's tests on each cluster after an install or an upgrade. A cluster whose tests fail is not healthy, which stops a rollout.
                                type: boolean
                              timeoutSeconds:
                                description: How long each hook or test may run. The default is 300.
                                type: integer
                                minimum: 1
                                maximum: 86400
                          git:
                            description: A folder in a Git repository.
                            type: object
                            required:
                              - url
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^(https?):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                                    message: must be a URL such as https://git.example.com/platform/apps.git, without a user or a password; credentials belong in a Repository
                                description: The Git repository.
                              ref:
                                description: A branch, a tag, a full commit id, or a range of version tags such as `1.x`. The default is the repository's default branch.
                                type: string
                                minLength: 1
                                maxLength: 253
                              path:
                                description: The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.
                                type: string
                                maxLength: 1024
                          oci:
                            description: A folder in an OCI artifact.
                            type: object
                            required:
                              - url
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^(oci):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                                    message: must be a URL such as oci://registry.example.com/platform/apps, without a user or a password; credentials belong in a Repository
                                description: The repository in an OCI registry, without a tag.
                              ref:
                                description: A tag, a digest, or a range of version tags such as `1.x`. The default is `latest`.
                                type: string
                                minLength: 1
                                maxLength: 253
                              path:
                                description: The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.
                                type: string
                                maxLength: 1024
                          http:
                            description: A file on a web server.
                            type: object
                            required:
                              - url
                            properties:
                              url:
                                type: string
                                maxLength: 2048
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^(https?):\/\/[^\s/@?#]+(\/[^\s#]*)?$')
                                    message: must be a URL such as https://example.com/manifests.yaml, without a user or a password; credentials belong in a Repository
                                description: A YAML file, or a gzipped tar archive.
                              sha256:
                                description: The checksum that the file must have. Without it, Slipway follows the file as it changes.
                                type: string
                                maxLength: 64
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^[0-9a-fA-F]{64}$')
                                    message: "must be a SHA-256 checksum: 64 hexadecimal digits"
                              path:
                                description: The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.
                                type: string
                                maxLength: 1024
                          intervalSeconds:
                            description: How often Slipway checks a branch, a tag or a range of versions for something new. The default is 300.
                            type: integer
                            minimum: 1
                            maximum: 604800
                      targetNamespace:
                        description: The namespace of a chart's release, and of objects that name none. Slipway creates it if it is missing. The default is `default`.
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: must be the name of a namespace
                externalCloudProvider:
                  description: Starts the kubelets with `cloud-provider=external`. One of the add-ons must then install the cloud controller manager.
                  type: boolean
                publishInfrastructure:
                  description: Also creates each cluster's Infrastructure object inside that cluster, with the name `cluster`. Some Helm charts then mistake the cluster for OpenShift.
                  type: boolean
                operations:
                  description: Time limits and caps for scaling, upgrading and repairing this account's clusters.
                  type: object
                  properties:
                    maxSurge:
                      description: How many extra workers may exist while workers are being replaced. Defaults to 1.
                      type: integer
                      minimum: 1
                      maximum: 25
                    joinTimeoutSeconds:
                      description: How long a new machine may take to join the cluster. It then has the same time again to become healthy. Defaults to 1200.
                      type: integer
                      minimum: 1
                      maximum: 2400
                    drainTimeoutSeconds:
                      description: How long the pods may take to leave a machine that is being removed. Defaults to 1800.
                      type: integer
                      minimum: 1
                      maximum: 86400
                    repairAfterSeconds:
                      description: How long a machine must be unhealthy before Slipway replaces it. Defaults to 300.
                      type: integer
                      minimum: 1
                      maximum: 604800
                    maxRepairsPerDay:
                      description: How many machines of one cluster Slipway may replace as repairs within 24 hours. 0 turns repair off. Defaults to 5.
                      type: integer
                      minimum: 0
                      maximum: 500
                    maxUnhealthy:
                      description: If more machines than this are unhealthy, Slipway repairs none, because they probably share a cause. Give a number or a percentage. A percentage always allows at least one machine. Defaults to `30%`.
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                          message: must be a whole number from 1, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    ignoreRemovedAPIs:
                      description: APIs that may still be in use although the target version of an upgrade removes them. Write each as it appears in the `RemovedAPIsInUse` message.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        maxLength: 320
                backups:
                  description: Backs up the etcd and the keys of this account's clusters to an S3-compatible bucket. If unset, Slipway takes no backups.
                  type: object
                  required:
                    - bucket
                  x-kubernetes-validations:
                    - rule: "!has(self.endpoint) || self.?insecureAllowHTTP.orValue(false) || self.endpoint.matches(r'^(https:.*|http:\\/\\/(localhost|127(\\.[0-9]+){3}|\\[::1\\])(:[0-9]+)?(\\/.*)?)$')"
                      message: the endpoint uses plain HTTP; use https, or set insecureAllowHTTP
                  properties:
                    bucket:
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9][-a-z0-9.]+[a-z0-9]$')
                          message: 'must be the name of a bucket, without s3:// or a path: 3 to 63 lower-case letters, digits, "-" and "."'
                      description: The name of the bucket, which must exist.
                    prefix:
                      default: slipway
                      description: A cluster's snapshots are stored under `<prefix>/<account name>/<cluster id>/`. Hubs that share a bucket need different prefixes.
                      type: string
                      maxLength: 200
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[A-Za-z0-9][-A-Za-z0-9_.]*(\/[A-Za-z0-9][-A-Za-z0-9_.]*)*$')
                          message: must be a path with no slash at either end, such as slipway/production
                    schedule:
                      default: 6h
                      description: "How often each cluster is backed up: a whole number followed by `s`, `m`, `h` or `d`. Slipway spreads the clusters over the interval."
                      type: string
                      maxLength: 5
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[1-9][0-9]{0,3}[smhd]$')
                          message: must be an interval in seconds, minutes, hours or days, such as 30m, 6h or 1d
                    retention:
                      default: 28
                      description: How many good snapshots of each cluster are kept.
                      type: integer
                      minimum: 1
                      maximum: 100
                    endpoint:
                      description: The URL of the S3-compatible store. The workers and the clusters' masters must be able to reach it. Defaults to Amazon S3.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^https?:\/\/[^\s@?#/]+(\/[^\s?#]*)?$')
                          message: must be a URL without a password or a query, such as https://s3.example.com
                    region:
                      default: us-east-1
                      description: The region of the bucket.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?$')
                          message: must be the name of a region
                    pathStyle:
                      description: Puts the bucket's name into the path of a URL, and not into its host name. Defaults to true if there is an endpoint.
                      type: boolean
                    credentialsSecretRef:
                      description: The Secret with the store's credentials, under the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`. An account on AWS may leave it out, and then uses its own credentials.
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
                          description: The name of a Secret in the namespace `slipway-system`.
                    caBundle:
                      description: PEM certificates of the authorities to trust, in place of the system's.
                      type: string
                      maxLength: 262144
                      x-kubernetes-validations:
                        - rule: self.contains('-----BEGIN CERTIFICATE-----')
                          message: must hold PEM certificates as text, not in base64
                    insecureAllowHTTP:
                      description: Allows plain HTTP to a host other than loopback. Snapshots stay encrypted, but anyone on the path can then copy them, or make a lost backup look stored.
                      type: boolean
                limits:
                  description: Caps the clusters and machines that a namespace may have in this account. The first entry that matches the namespace applies.
                  maxItems: 50
                  type: array
                  items:
                    type: object
                    required:
                      - namespaces
                    x-kubernetes-validations:
                      - rule: "!self.?autoApprove.orValue(false) || has(self.machines)"
                        message: autoApprove would approve anything without a limit on machines; set machines as well
                    properties:
                      namespaces:
                        maxItems: 200
                        type: array
                        description: The namespaces to which this entry applies. Each namespace is counted separately. `*` matches every namespace.
                        items:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                              message: must be the name of a namespace, or "*" for all
                      clusters:
                        description: The maximum number of clusters.
                        type: integer
                        minimum: 0
                      machines:
                        description: The maximum total of masters and workers in those clusters. Extra machines that exist only during a replacement do not count.
                        type: integer
                        minimum: 0
                      autoApprove:
                        description: Automatically approves claims and update claims that stay within `clusters`, `machines` and `autoApproveSize`. It requires `machines` to be set.
                        type: boolean
                      autoApproveSize:
                        description: "The machines that `autoApprove` covers, masters and workers alike. A request for any other waits for an approver. A field that is unset allows what a claim gets by default: on Harvester, that is the account's own template for the role."
                        type: object
                        properties:
                          instanceTypes:
                            description: "AWS only: the instance types that need no approver."
                            maxItems: 100
                            type: array
                            items:
                              type: string
                              minLength: 1
                              maxLength: 64
                          cpus:
                            description: "On vSphere and Harvester: the most CPUs that a machine may have."
                            type: integer
                            minimum: 1
                          memory:
                            description: "On vSphere and Harvester: the most memory that a machine may have, such as `16Gi`."
                            type: string
                            maxLength: 16
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[1-9][0-9]*(Mi|Gi|Ti)$')
                                message: must be a whole number of Mi, Gi or Ti, such as 16Gi
                          disk:
                            description: The most that the disks of one machine may add up to, such as `100Gi`.
                            type: string
                            maxLength: 16
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[1-9][0-9]*(Mi|Gi|Ti)$')
                                message: must be a whole number of Mi, Gi or Ti, such as 100Gi
                aws:
                  description: Settings for AWS. They are used only if `provider` is `AWS`.
                  default: {}
                  type: object
                  properties:
                    roleARN:
                      description: The ARN of an IAM role that Slipway assumes for every call to AWS.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^arn:[a-z-]+:iam::[0-9]{12}:role\/.+$')
                          message: must be the ARN of an IAM role
                    externalID:
                      description: The external id that Slipway sends when it assumes `roleARN`, if the role requires one.
                      type: string
                      maxLength: 1224
                    endpoint:
                      description: A URL to use instead of the endpoint of every AWS service. Both Slipway and booting machines use it.
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches(r'^https?:\/\/[^\s]+$')
                          message: must be a URL, such as http://proxy.example:3128
                    network:
                      description: The network settings of new clusters. Slipway copies them into a cluster when its claim is approved, so later edits do not affect that cluster.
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
                          description: An existing VPC to build clusters in. Slipway never changes or deletes it. If this is set, `cidr` and `natGateways` are not used.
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
                              description: The id of the VPC.
                            privateSubnetIDs:
                              minItems: 1
                              maxItems: 6
                              type: array
                              description: The subnets in which machines run, one in each availability zone. Each subnet needs a route to the internet.
                              items:
                                type: string
                                maxLength: 32
                                x-kubernetes-validations:
                                  - rule: self.matches(r'^subnet-[0-9a-f]+$')
                                    message: must be a subnet id, such as subnet-0a1b2c3d
                            publicSubnetIDs:
                              description: The subnets of an internet-facing load balancer. They must be in the same zones as the private subnets.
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
                          description: The address range of the VPC that Slipway creates for each cluster. Its size must be between /16 and /23.
                          type: string
                          maxLength: 64
                          x-kubernetes-validations:
                            - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                              message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                        natGateways:
                          default: 1
                          description: The number of NAT gateways for each cluster. Slipway creates at most one in each zone, and each uses an Elastic IP.
                          type: integer
                          minimum: 1
                          maximum: 3
                        balancerScheme:
                          default: internet-facing
                          description: Whether the API server's load balancer has public addresses (`internet-facing`) or only private ones (`internal`).
                          type: string
                          enum:
                            - internet-facing
                            - internal
                        podCIDR:
                          default: 192.168.0.0/16
                          description: The address range of the Pods in each cluster.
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
                      description: The address ranges that may reach the API server of a cluster, besides the nodes of that cluster. They must include the address of the hub, or of its proxy.
                      maxItems: 50
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    egressCIDRs:
                      description: The public addresses from which the nodes reach the internet, if they do not use a NAT gateway of their own VPC. The API server is opened to them. An `existingVPC` of that kind needs this field if its load balancer is internet-facing and `allowedCIDRs` is narrowed.
                      maxItems: 6
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    nodePortCIDRs:
                      default: []
                      description: The address ranges outside the cluster that may reach its NodePorts.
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
                      description: The address ranges that may reach the machines over SSH, on port 22.
                      maxItems: 50
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    instanceProfiles:
                      description: The IAM instance profiles of the machines. They must already exist, and `slipway account init aws` prints a template that creates them. A machine uses its profile to fetch its boot data.
                      default: {}
                      type: object
                      properties:
                        master:
                          default: slipway-master
                          description: The name of the instance profile for masters.
                          type: string
                          minLength: 1
                          maxLength: 128
                        worker:
                          default: slipway-worker
                          description: The name of the instance profile for workers.
                          type: string
                          minLength: 1
                          maxLength: 128
                vsphere:
                  description: Settings for vSphere. They are required if `provider` is `vSphere`.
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
                      description: The host name or address of the vCenter, with an optional port. Slipway sends this account's password to no other server.
                    thumbprint:
                      description: The SHA-256 or SHA-1 digest of vCenter's certificate. If this is set, Slipway trusts only that certificate.
                      type: string
                      maxLength: 200
                      x-kubernetes-validations:
                        - rule: self.matches(r'^([0-9A-Fa-f]{2}:?){20}(([0-9A-Fa-f]{2}:?){12})?$')
                          message: "must be the SHA-256 or SHA-1 digest of vCenter's certificate: hexadecimal digits and colons, and nothing else"
                    caBundle:
                      description: The certificate authorities that Slipway trusts for vCenter, in PEM. If neither this nor `thumbprint` is set, Slipway uses the worker's own authorities.
                      type: string
                      maxLength: 65536
                    datacenter:
                      description: The datacenter that Slipway uses if a claim does not name one.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    datastore:
                      description: The datastore that Slipway uses if a claim does not name one.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    resourcePool:
                      description: The resource pool that Slipway uses if a claim does not name one.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    zones:
                      description: The zones over which a worker pool can be spread. An edit affects only machines that are created later.
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                          - resourcePool
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            x-kubernetes-validations:
                              - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                            description: The name by which a pool's `zones` choose it. If vCenter's tags give its hosts a zone, use the tag's name.
                          resourcePool:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            description: The name or inventory path of the resource pool for the zone's VMs, in the cluster's datacenter.
                          datastore:
                            description: The datastore for the zone's VMs. Defaults to the cluster's `vcenterDataStore`.
                            type: string
                            minLength: 1
                            maxLength: 1024
                    apiAddressRanges:
                      description: The CIDR ranges in which a claim's `vcenterKcpIp` must lie. Choose ranges on the machines' subnet that DHCP does not hand out. If unset, any address is allowed.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        x-kubernetes-validations:
                          - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                            message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    addressPools:
                      description: Static addresses for machines, with one pool for each subnet. If there is a pool, every new cluster must be on the subnet of one. If there is none, machines use DHCP. An edit affects only machines that are created later.
                      maxItems: 20
                      type: array
                      items:
                        type: object
                        required:
                          - subnet
                          - ranges
                          - gateway
                          - dnsServers
                        x-kubernetes-validations:
                          - rule: isCIDR(self.subnet) && isIP(self.gateway) && cidr(self.subnet).containsIP(self.gateway)
                            message: gateway must be an address in subnet
                          - rule: isCIDR(self.subnet) && self.ranges.all(r, isIP(r.start) && isIP(r.end) && cidr(self.subnet).containsIP(r.start) && cidr(self.subnet).containsIP(r.end))
                            message: every range must lie in subnet
                        properties:
                          subnet:
                            type: string
                            maxLength: 64
                            x-kubernetes-validations:
                              - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                                message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                            description: The machines' subnet. A cluster uses the first pool whose subnet holds its `vcenterKcpIp`.
                          ranges:
                            minItems: 1
                            maxItems: 20
                            type: array
                            description: The addresses that Slipway may give to machines. DHCP must not hand them out, and no claim can have one as its `vcenterKcpIp`.
                            items:
                              type: object
                              required:
                                - start
                                - end
                              x-kubernetes-validations:
                                - rule: "!isIP(self.start) || !isIP(self.end) || int(self.start.split('.')[0]) * 16777216 + int(self.start.split('.')[1]) * 65536 + int(self.start.split('.')[2]) * 256 + int(self.start.split('.')[3]) * 1 <= int(self.end.split('.')[0]) * 16777216 + int(self.end.split('.')[1]) * 65536 + int(self.end.split('.')[2]) * 256 + int(self.end.split('.')[3]) * 1"
                                  message: start must not come after end
                              properties:
                                start:
                                  type: string
                                  maxLength: 15
                                  x-kubernetes-validations:
                                    - rule: isIP(self) && ip(self).family() == 4
                                      message: must be an IPv4 address, such as 192.0.2.10
                                  description: The first address of the range.
                                end:
                                  type: string
                                  maxLength: 15
                                  x-kubernetes-validations:
                                    - rule: isIP(self) && ip(self).family() == 4
                                      message: must be an IPv4 address, such as 192.0.2.10
                                  description: The last address of the range.
                          gateway:
                            type: string
                            maxLength: 15
                            x-kubernetes-validations:
                              - rule: isIP(self) && ip(self).family() == 4
                                message: must be an IPv4 address, such as 192.0.2.10
                            description: The machines' default gateway.
                          dnsServers:
                            minItems: 1
                            maxItems: 3
                            type: array
                            description: The machines' DNS servers.
                            items:
                              type: string
                              maxLength: 15
                              x-kubernetes-validations:
                                - rule: isIP(self) && ip(self).family() == 4
                                  message: must be an IPv4 address, such as 192.0.2.10
                          searchDomains:
                            description: The machines' DNS search domains.
                            maxItems: 6
                            type: array
                            items:
                              type: string
                              maxLength: 253
                              x-kubernetes-validations:
                                - rule: self.matches(r'^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?$')
                                  message: must be a domain name, such as corp.example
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
                      description: The container image of kube-vip, which runs on the masters and holds the API server's virtual address.
                      type: string
                      minLength: 1
                      maxLength: 512
                harvester:
                  description: Settings for Harvester. They are used only if `provider` is `Harvester`.
                  type: object
                  properties:
                    clusterTemplate:
                      description: The name of the HarvesterClusterTemplate. It must be in `slipway-system`. Slipway uses it if a claim does not name its own.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    masterTemplate:
                      description: The name of the HarvesterMachineTemplate for masters. It must be in `slipway-system`. Slipway uses it if a claim does not name its own.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    workerTemplate:
                      description: The name of the HarvesterMachineTemplate for workers. It must be in `slipway-system`. Slipway uses it if a claim does not name its own.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    targetNamespaces:
                      default:
                        - "*"
                      description: The namespaces on Harvester that a template's `targetNamespace` may name. `*` allows every namespace.
                      maxItems: 1000
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$')
                            message: must be the name of a namespace, or "*" for all
                    insecureSharedTargetNamespaces:
                      description: Lets this account's clusters share a target namespace with clusters of other teams, although one of them has `updateCloudProviderConfig`. The owner of that one can then read and change the disks and VMs of all of them.
                      type: boolean
                    podCIDR:
                      default: 10.244.0.0/16
                      description: The address range of the Pods in each cluster.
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
  conversion:
    strategy: None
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
          description: A ProvisionedCluster is a cluster that Slipway builds and maintains for an approved ClusterClaim. `slipway delete` deletes this object and tears the cluster down; a plain delete is refused.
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
                  description: The name of the cluster. It must be unique in this namespace.
                version:
                  type: string
                  maxLength: 16
                  x-kubernetes-validations:
                    - rule: self.matches(r'^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$')
                      message: must be a full Kubernetes version, such as v1.34.3
                  description: The Kubernetes version, such as `v1.34.3`. The account must have an image for this version.
                provider:
                  type: string
                  enum:
                    - AWS
                    - vSphere
                    - Harvester
                  description: The platform on which the cluster is built.
                masterNum:
                  type: integer
                  minimum: 1
                  maximum: 9
                  x-kubernetes-validations:
                    - rule: self % 2 == 1
                      message: cannot be an even number, because etcd needs a majority; use 1, 3 or 5
                  description: The number of masters (control-plane machines). It must be odd.
                workerNum:
                  type: integer
                  minimum: 1
                  maximum: 500
                  description: The number of workers in the pool named `default`.
                workerPools:
                  description: The claim's `workerPools`, as update claims have changed them.
                  maxItems: 20
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  items:
                    type: object
                    required:
                      - name
                    x-kubernetes-validations:
                      - rule: has(self.replicas) != has(self.autoscale)
                        message: set exactly one of replicas and autoscale
                      - rule: "!has(self.autoscale) || !has(self.zones) || self.autoscale.max >= size(self.zones)"
                        message: autoscale.max is shared among the zones, so it cannot be less than their number
                    properties:
                      name:
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must start with a letter and hold only lower-case letters, digits and "-"
                          - rule: self != 'default'
                            message: '"default" is the pool that workerNum describes; choose another name'
                        description: The name of the pool. Its Nodes have it in the label `slipway.dev/pool`.
                      replicas:
                        description: The number of machines. Set either this or `autoscale`.
                        type: integer
                        minimum: 0
                        maximum: 500
                      autoscale:
                        description: Lets cluster-autoscaler choose the number of machines, within these bounds. Limits count the pool at `max`.
                        type: object
                        required:
                          - min
                          - max
                        x-kubernetes-validations:
                          - rule: self.min <= self.max
                            message: min cannot be more than max
                        properties:
                          min:
                            type: integer
                            minimum: 0
                            maximum: 500
                            description: The fewest machines that the pool may have. It can be 0.
                          max:
                            type: integer
                            minimum: 1
                            maximum: 500
                            description: The most machines that the pool may have.
                      zones:
                        description: The zones over which the machines are spread evenly. If unset, the platform chooses.
                        minItems: 1
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: set
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      labels:
                        description: Labels for the pool's Nodes. A change replaces no machine.
                        type: object
                        maxProperties: 32
                        x-kubernetes-validations:
                          - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                            message: each key must be the key of a label, such as env or example.com/team
                          - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                            message: labels under slipway.dev/ are reserved for Slipway; choose another key
                          - rule: self.all(key, !key.matches(r'^(node-role\.kubernetes\.io\/(control-plane|master)$|(beta\.|topology\.|failure-domain\.beta\.)?kubernetes\.io\/|node\.kubernetes\.io\/instance-type$)'))
                            message: Kubernetes itself labels a Node with its name, system, type and zone, and marks the masters; take that label out, and use the pool's zones to choose a zone
                        additionalProperties:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      taints:
                        description: Taints for the pool's Nodes. A change replaces no machine.
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - key
                          - effect
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !self.matches(r'^[^/]{254}')
                                  message: must be the key of a label, such as env or example.com/team
                                - rule: "!self.matches(r'(^|\\.)slipway\\.dev\\/')"
                                  message: labels under slipway.dev/ are reserved for Slipway; choose another key
                                - rule: "!self.matches(r'^node\\.(cloudprovider\\.)?kubernetes\\.io\\/')"
                                  message: Kubernetes uses this taint for a Node's own state; choose another key
                              description: The key of the taint.
                            value:
                              description: The value of the taint.
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                  message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What happens to a Pod that does not tolerate the taint.
                      maxSurge:
                        description: How many extra machines may exist while the pool's machines are being replaced. Defaults to `operations.maxSurge`.
                        type: integer
                        minimum: 1
                        maximum: 25
                      aws:
                        description: The machines of the pool, if `provider` is `AWS`.
                        type: object
                        properties:
                          instanceType:
                            description: The instance type. Defaults to the default pool's.
                            type: string
                            minLength: 1
                            maxLength: 64
                          diskSize:
                            description: The size of the root volume, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 8
                            maximum: 65536
                          spot:
                            description: Uses spot instances, which cost less and which AWS may take back at any time.
                            type: boolean
                      vsphere:
                        description: The machines of the pool, if `provider` is `vSphere`.
                        type: object
                        properties:
                          cpus:
                            description: The number of CPUs of each VM. Defaults to the default pool's.
                            type: integer
                            minimum: 2
                          memoryMiB:
                            description: The memory of each VM, in MiB. Defaults to the default pool's.
                            type: integer
                            minimum: 2048
                          diskGiB:
                            description: The size of the first disk of each VM, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 20
                      harvester:
                        description: The machines of the pool, if `provider` is `Harvester`.
                        type: object
                        properties:
                          template:
                            description: The name of a HarvesterMachineTemplate in the claim's namespace. Defaults to the default pool's.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                lifetimeSeconds:
                  description: Makes the cluster temporary. Slipway **deletes the cluster** this many seconds after it has been built.
                  type: integer
                  minimum: 1
                  maximum: 315360000
                clusterLabels:
                  description: Labels for the cluster's Cluster object, by which Distributions and stages select it. A claim may set only those in the account's `spec.allowedClusterLabels`.
                  type: object
                  maxProperties: 32
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                      message: each key must be the key of a label, such as env or example.com/team
                    - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                      message: labels under slipway.dev/ are reserved for Slipway; choose another key
                  additionalProperties:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                        message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                accountName:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The CloudAccount with which the cluster is built.
                providerAwsSpec:
                  description: A copy of the claim's `providerAwsSpec`.
                  type: object
                  properties:
                    region:
                      description: The AWS region in which to build. Defaults to `ap-northeast-2`.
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
                      description: The instance type of the masters. Defaults to `t3.medium`.
                      type: string
                      maxLength: 64
                    workerType:
                      description: The instance type of the workers. Defaults to `t3.medium`.
                      type: string
                      maxLength: 64
                    masterDiskSize:
                      description: The size of each master's root volume, in GiB. Defaults to 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                    workerDiskSize:
                      description: The size of each worker's root volume, in GiB. Defaults to 20.
                      type: integer
                      minimum: 8
                      maximum: 65536
                providerVsphereSpec:
                  description: A copy of the claim's `providerVsphereSpec`, with the account's defaults filled in and without `vmPassword`.
                  type: object
                  properties:
                    podCidr:
                      description: The address range of pods. Defaults to `10.0.0.0/16`.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    vcenterIp:
                      description: The address of vCenter. It must be the account's `vsphere.server`, so Slipway also uses it to choose among accounts.
                      type: string
                      maxLength: 1024
                    vcenterThumbprint:
                      description: "The SHA-256 or SHA-1 digest that vCenter's certificate must have when provisioning starts. This is an additional check: the account must trust the certificate too."
                      type: string
                      maxLength: 1024
                    vcenterKcpIp:
                      description: The IPv4 address of the cluster's API server. kube-vip announces it from one of the masters. Required.
                      type: string
                      maxLength: 1024
                    vcenterDataCenter:
                      description: The name or inventory path of the datacenter. Defaults to the account's datacenter.
                      type: string
                      maxLength: 1024
                    vcenterDataStore:
                      description: The name or inventory path of the datastore. Defaults to the account's datastore.
                      type: string
                      maxLength: 1024
                    vcenterResourcePool:
                      description: The name or inventory path of the resource pool, such as `cluster-1/Resources`. Defaults to the account's resource pool.
                      type: string
                      maxLength: 1024
                    vcenterFolder:
                      description: The name or inventory path of the folder for the VMs. Defaults to `vm`, the datacenter's top VM folder.
                      type: string
                      maxLength: 1024
                    vcenterNetwork:
                      description: The name or inventory path of the port group, which must offer DHCP. Defaults to `VM Network`.
                      type: string
                      maxLength: 1024
                    vcenterTemplate:
                      description: The name or inventory path of the template to clone. It must contain the claimed Kubernetes version. Defaults to the account's image for that version.
                      type: string
                      maxLength: 1024
                    vcenterCpuNum:
                      description: The number of CPUs of each VM. Defaults to 2.
                      type: integer
                      minimum: 2
                    vcenterMemSize:
                      description: The memory of each VM, in MiB. Defaults to 4096.
                      type: integer
                      minimum: 2048
                    vcenterDiskSize:
                      description: The size of each VM's first disk, in GiB. Defaults to 20, or to the size of the template's disk if that is larger.
                      type: integer
                      minimum: 20
                    masterSize:
                      description: A size for the masters alone. `vcenterCpuNum`, `vcenterMemSize` and `vcenterDiskSize` apply to whatever has no size of its own.
                      type: object
                      properties:
                        cpus:
                          description: The number of CPUs of each master. Defaults to the default pool's.
                          type: integer
                          minimum: 2
                        memoryMiB:
                          description: The memory of each master, in MiB. Defaults to the default pool's.
                          type: integer
                          minimum: 2048
                        diskGiB:
                          description: The size of the first disk of each master, in GiB. Defaults to the default pool's.
                          type: integer
                          minimum: 20
                    vmPassword:
                      description: The password of root on each VM's console. Anyone who can read the claim can read this password. If unset, Slipway generates one and stores it in Secret `<clusterName>-vm-password`.
                      type: string
                      maxLength: 1024
                providerHarvesterSpec:
                  description: A copy of the claim's `providerHarvesterSpec`.
                  type: object
                  properties:
                    clusterTemplate:
                      description: The name of the HarvesterClusterTemplate. It must be in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    masterTemplate:
                      description: The name of the HarvesterMachineTemplate for masters. It must be in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                    workerTemplate:
                      description: The name of the HarvesterMachineTemplate for workers. It must be in the claim's namespace.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                image:
                  description: An AMI id, a vSphere template or a Harvester image to use instead of the account's image. It applies only to the `version` that the spec has when this field is set.
                  type: string
                  minLength: 1
                  maxLength: 255
                operations:
                  description: Overrides fields of the CloudAccount's `spec.operations` for this cluster.
                  type: object
                  properties:
                    maxSurge:
                      description: How many extra workers may exist while workers are being replaced. Defaults to 1.
                      type: integer
                      minimum: 1
                      maximum: 25
                    joinTimeoutSeconds:
                      description: How long a new machine may take to join the cluster. It then has the same time again to become healthy. Defaults to 1200.
                      type: integer
                      minimum: 1
                      maximum: 2400
                    drainTimeoutSeconds:
                      description: How long the pods may take to leave a machine that is being removed. Defaults to 1800.
                      type: integer
                      minimum: 1
                      maximum: 86400
                    repairAfterSeconds:
                      description: How long a machine must be unhealthy before Slipway replaces it. Defaults to 300.
                      type: integer
                      minimum: 1
                      maximum: 604800
                    maxRepairsPerDay:
                      description: How many machines of one cluster Slipway may replace as repairs within 24 hours. 0 turns repair off. Defaults to 5.
                      type: integer
                      minimum: 0
                      maximum: 500
                    maxUnhealthy:
                      description: If more machines than this are unhealthy, Slipway repairs none, because they probably share a cause. Give a number or a percentage. A percentage always allows at least one machine. Defaults to `30%`.
                      maxLength: 8
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                          message: must be a whole number from 1, without quotes, or a percentage such as 25%
                      x-kubernetes-int-or-string: true
                    ignoreRemovedAPIs:
                      description: APIs that may still be in use although the target version of an upgrade removes them. Write each as it appears in the `RemovedAPIsInUse` message.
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
                  description: A random id that Slipway generates once. Every name, tag and idempotency token on the platform is derived from it.
                claim:
                  type: object
                  required:
                    - name
                    - specDigest
                  description: The ClusterClaim, in this namespace, for which the cluster is built.
                  properties:
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                      description: The name of the ClusterClaim.
                    specDigest:
                      type: string
                      maxLength: 64
                      description: A digest of the claim's spec as it was approved.
                awsNetwork:
                  description: "AWS only: a copy of the account's `aws.network`, taken when the claim was approved."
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
                      description: An existing VPC to build clusters in. Slipway never changes or deletes it. If this is set, `cidr` and `natGateways` are not used.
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
                          description: The id of the VPC.
                        privateSubnetIDs:
                          minItems: 1
                          maxItems: 6
                          type: array
                          description: The subnets in which machines run, one in each availability zone. Each subnet needs a route to the internet.
                          items:
                            type: string
                            maxLength: 32
                            x-kubernetes-validations:
                              - rule: self.matches(r'^subnet-[0-9a-f]+$')
                                message: must be a subnet id, such as subnet-0a1b2c3d
                        publicSubnetIDs:
                          description: The subnets of an internet-facing load balancer. They must be in the same zones as the private subnets.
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
                      description: The address range of the VPC that Slipway creates for each cluster. Its size must be between /16 and /23.
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                        - rule: isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()
                          message: must be an IPv4 range that starts at its first address, such as 10.0.0.0/16
                    natGateways:
                      default: 1
                      description: The number of NAT gateways for each cluster. Slipway creates at most one in each zone, and each uses an Elastic IP.
                      type: integer
                      minimum: 1
                      maximum: 3
                    balancerScheme:
                      default: internet-facing
                      description: Whether the API server's load balancer has public addresses (`internet-facing`) or only private ones (`internal`).
                      type: string
                      enum:
                        - internet-facing
                        - internal
                    podCIDR:
                      default: 192.168.0.0/16
                      description: The address range of the Pods in each cluster.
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
                  description: "On vSphere and Harvester: the cluster's `podCIDR` and `serviceCIDR`, fixed when the claim was approved."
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
                  description: "Harvester only: copies of the `cluster`, `master` and `worker` templates, and under `pools` of the template of each pool that names one. They are taken when a claim is approved."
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
                          description: The address of Harvester's API server. Slipway copies it from the kubeconfig in `identitySecret`.
                          type: string
                        identitySecret:
                          type: object
                          required:
                            - namespace
                            - name
                          description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                          properties:
                            namespace:
                              type: string
                              maxLength: 253
                              description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                            name:
                              type: string
                              maxLength: 253
                              description: The name of the Secret.
                        targetNamespace:
                          type: string
                          maxLength: 63
                          description: The namespace on Harvester in which the VMs and the load balancer are created. Slipway creates the namespace if it is missing, and never deletes it.
                        controlPlaneEndpoint:
                          description: The endpoint of the cluster's API server. Slipway writes the load balancer's address here.
                          type: object
                          properties:
                            host:
                              description: The address of the load balancer. An empty value and `0.0.0.0` both count as unset.
                              type: string
                              maxLength: 512
                            port:
                              description: The port of the API server, which is 6443.
                              type: integer
                        loadBalancerConfig:
                          type: object
                          required:
                            - ipamType
                          description: The load balancer in front of the masters.
                          properties:
                            ipamType:
                              type: string
                              enum:
                                - dhcp
                                - pool
                                - ippool
                              description: "Where the load balancer's address comes from: DHCP or an IPPool. `ippool` is another spelling of `pool`. The address must be on the network of Harvester's hosts, because a host answers for it."
                            ipPoolRef:
                              description: "If `ipamType` is `pool`: the name of an existing IPPool on Harvester. Slipway never changes or deletes that pool."
                              type: string
                              maxLength: 253
                            ipPool:
                              description: "If `ipamType` is `pool` and `ipPoolRef` is unset: an IPPool that Slipway creates for this cluster and deletes with it."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                            listeners:
                              description: Ports that the load balancer forwards to the masters, in addition to 6443. Slipway applies later edits to the load balancer.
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
                                    message: the name api-server and TCP port 6443 belong to the built-in listener; choose another name or port
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    description: The name of the listener.
                                  port:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the load balancer's address.
                                  protocol:
                                    type: string
                                    enum:
                                      - TCP
                                      - UDP
                                    description: The protocol of the listener.
                                  backendPort:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the masters to which traffic is forwarded.
                            description:
                              description: The description that Harvester shows for the load balancer.
                              type: string
                        vmNetworkConfig:
                          description: Gives each VM a [static address](harvester.md#static-addresses) from a pool. Without it, VMs use DHCP. An edit applies to VMs that are created later.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        updateCloudProviderConfig:
                          description: Makes Slipway create a kubeconfig for Harvester's cloud provider and put it into the manifests in a ConfigMap. If all five fields are empty strings, the block counts as unset.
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
                              description: The namespace of the ConfigMap, on the hub, that holds the manifests.
                            manifestsConfigMapName:
                              type: string
                              maxLength: 253
                              description: The name of that ConfigMap.
                            manifestsConfigMapKey:
                              type: string
                              maxLength: 253
                              description: The key of the ConfigMap that holds the manifests, as YAML documents.
                            cloudConfigCredentialsSecretName:
                              type: string
                              maxLength: 253
                              description: The name of the Secret among the manifests that receives the kubeconfig. It is in the namespace `kube-system`. Slipway adds the Secret to the manifests if it is missing.
                            cloudConfigCredentialsSecretKey:
                              type: string
                              maxLength: 253
                              description: The key of that Secret under which the kubeconfig is stored.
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
                          description: The number of virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: The amount of memory, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                        networks:
                          maxItems: 32
                          type: array
                          description: The VM networks to attach. The VM gets one interface for each.
                          items:
                            type: string
                            maxLength: 512
                        networkConfig:
                          description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                          type: object
                          required:
                            - gateway
                            - address
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            address:
                              type: string
                              maxLength: 64
                              description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                        vmNetworkConfig:
                          description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        volumes:
                          maxItems: 64
                          type: array
                          description: The disks of the VM.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                              imageName:
                                description: "If `volumeType` is `image`: the display name or the name of the image."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                                type: integer
                                minimum: 0
                        firmware:
                          description: The firmware of the VM. The default is BIOS.
                          type: object
                          properties:
                            efi:
                              description: Boots the VM with UEFI.
                              type: boolean
                            secureBoot:
                              description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                              type: boolean
                        tpm:
                          description: An emulated Trusted Platform Module.
                          type: object
                          properties:
                            enabled:
                              description: Gives the VM the device.
                              type: boolean
                            persistent:
                              description: "If `enabled` is true: keeps the device's state when the VM restarts."
                              type: boolean
                        failureDomain:
                          description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                          description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                          description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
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
                          description: The number of virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: The amount of memory, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                        networks:
                          maxItems: 32
                          type: array
                          description: The VM networks to attach. The VM gets one interface for each.
                          items:
                            type: string
                            maxLength: 512
                        networkConfig:
                          description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                          type: object
                          required:
                            - gateway
                            - address
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            address:
                              type: string
                              maxLength: 64
                              description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                        vmNetworkConfig:
                          description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        volumes:
                          maxItems: 64
                          type: array
                          description: The disks of the VM.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                              imageName:
                                description: "If `volumeType` is `image`: the display name or the name of the image."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                                type: integer
                                minimum: 0
                        firmware:
                          description: The firmware of the VM. The default is BIOS.
                          type: object
                          properties:
                            efi:
                              description: Boots the VM with UEFI.
                              type: boolean
                            secureBoot:
                              description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                              type: boolean
                        tpm:
                          description: An emulated Trusted Platform Module.
                          type: object
                          properties:
                            enabled:
                              description: Gives the VM the device.
                              type: boolean
                            persistent:
                              description: "If `enabled` is true: keeps the device's state when the VM restarts."
                              type: boolean
                        failureDomain:
                          description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                          description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                          description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
                          type: string
                          maxLength: 512
                    pools:
                      type: object
                      additionalProperties:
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
                            description: The number of virtual CPUs.
                          memory:
                            type: string
                            maxLength: 64
                            description: The amount of memory, such as `8Gi`.
                          sshUser:
                            type: string
                            maxLength: 64
                            description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                          sshKeyPair:
                            type: string
                            maxLength: 512
                            description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                          networks:
                            maxItems: 32
                            type: array
                            description: The VM networks to attach. The VM gets one interface for each.
                            items:
                              type: string
                              maxLength: 512
                          networkConfig:
                            description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                            type: object
                            required:
                              - gateway
                              - address
                            properties:
                              gateway:
                                type: string
                                maxLength: 64
                                description: The VM's default gateway.
                              dnsServers:
                                description: The VM's DNS servers.
                                maxItems: 16
                                type: array
                                items:
                                  type: string
                                  maxLength: 64
                              dnsSearch:
                                description: The VM's DNS search domains.
                                maxItems: 32
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              address:
                                type: string
                                maxLength: 64
                                description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                          vmNetworkConfig:
                            description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                            type: object
                            required:
                              - gateway
                              - subnetMask
                            properties:
                              gateway:
                                type: string
                                maxLength: 64
                                description: The VM's default gateway.
                              dnsServers:
                                description: The VM's DNS servers.
                                maxItems: 16
                                type: array
                                items:
                                  type: string
                                  maxLength: 64
                              dnsSearch:
                                description: The VM's DNS search domains.
                                maxItems: 32
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              subnetMask:
                                type: string
                                maxLength: 64
                                description: The mask of the VM's subnet, such as `255.255.255.0`.
                              ipPoolRef:
                                description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                                type: string
                                maxLength: 253
                              ipPoolRefs:
                                description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                                maxItems: 64
                                type: array
                                items:
                                  type: string
                                  maxLength: 253
                              ipPool:
                                description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                                type: object
                                required:
                                  - vmNetwork
                                  - subnet
                                  - gateway
                                properties:
                                  vmNetwork:
                                    type: string
                                    description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                  subnet:
                                    type: string
                                    description: The IPv4 subnet of the pool, in CIDR notation.
                                  gateway:
                                    type: string
                                    description: The gateway of the subnet.
                                  rangeStart:
                                    description: The first address that the pool may assign.
                                    type: string
                                  rangeEnd:
                                    description: The last address that the pool may assign.
                                    type: string
                          volumes:
                            maxItems: 64
                            type: array
                            description: The disks of the VM.
                            items:
                              type: object
                              required:
                                - volumeType
                              properties:
                                volumeType:
                                  type: string
                                  maxLength: 32
                                  description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                                imageName:
                                  description: "If `volumeType` is `image`: the display name or the name of the image."
                                  type: string
                                  maxLength: 512
                                storageClass:
                                  description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                                  type: string
                                  maxLength: 512
                                volumeSize:
                                  description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                                  x-kubernetes-int-or-string: true
                                bootOrder:
                                  description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                                  type: integer
                                  minimum: 0
                          firmware:
                            description: The firmware of the VM. The default is BIOS.
                            type: object
                            properties:
                              efi:
                                description: Boots the VM with UEFI.
                                type: boolean
                              secureBoot:
                                description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                                type: boolean
                          tpm:
                            description: An emulated Trusted Platform Module.
                            type: object
                            properties:
                              enabled:
                                description: Gives the VM the device.
                                type: boolean
                              persistent:
                                description: "If `enabled` is true: keeps the device's state when the VM restarts."
                                type: boolean
                          failureDomain:
                            description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                            type: string
                            maxLength: 256
                          nodeAffinity:
                            description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                            description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                            description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
                            type: string
                            maxLength: 512
            status:
              type: object
              properties:
                phase:
                  description: The state of the cluster's lifecycle. It first becomes `Ready` when the cluster has been built and registered.
                  type: string
                  enum:
                    - Progressing
                    - Deleting
                    - Ready
                    - NotReady
                    - Paused
                    - Stalled
                endpoint:
                  description: The address of the API server, as `host:port`.
                  type: string
                version:
                  description: The Kubernetes version that every machine has reached.
                  type: string
                controlPlaneVersion:
                  description: The Kubernetes version of the newest master. `spec.version` cannot be set to a lower version.
                  type: string
                  maxLength: 16
                masterNum:
                  description: The number of masters after the last completed change.
                  type: integer
                workerNum:
                  description: The number of workers in the default pool after the last completed change.
                  type: integer
                workerPools:
                  description: The `spec.workerPools` after the last completed change.
                  maxItems: 20
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        maxLength: 24
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z]([-a-z0-9]*[a-z0-9])?$')
                            message: must start with a letter and hold only lower-case letters, digits and "-"
                          - rule: self != 'default'
                            message: '"default" is the pool that workerNum describes; choose another name'
                        description: The name of the pool. Its Nodes have it in the label `slipway.dev/pool`.
                      replicas:
                        description: The number of machines. Set either this or `autoscale`.
                        type: integer
                        minimum: 0
                        maximum: 500
                      autoscale:
                        description: Lets cluster-autoscaler choose the number of machines, within these bounds. Limits count the pool at `max`.
                        type: object
                        required:
                          - min
                          - max
                        x-kubernetes-validations:
                          - rule: self.min <= self.max
                            message: min cannot be more than max
                        properties:
                          min:
                            type: integer
                            minimum: 0
                            maximum: 500
                            description: The fewest machines that the pool may have. It can be 0.
                          max:
                            type: integer
                            minimum: 1
                            maximum: 500
                            description: The most machines that the pool may have.
                      zones:
                        description: The zones over which the machines are spread evenly. If unset, the platform chooses.
                        minItems: 1
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: set
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      labels:
                        description: Labels for the pool's Nodes. A change replaces no machine.
                        type: object
                        maxProperties: 32
                        x-kubernetes-validations:
                          - rule: self.all(key, key.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !key.matches(r'^[^/]{254}'))
                            message: each key must be the key of a label, such as env or example.com/team
                          - rule: self.all(key, !key.matches(r'(^|\.)slipway\.dev\/'))
                            message: labels under slipway.dev/ are reserved for Slipway; choose another key
                          - rule: self.all(key, !key.matches(r'^(node-role\.kubernetes\.io\/(control-plane|master)$|(beta\.|topology\.|failure-domain\.beta\.)?kubernetes\.io\/|node\.kubernetes\.io\/instance-type$)'))
                            message: Kubernetes itself labels a Node with its name, system, type and zone, and marks the masters; take that label out, and use the pool's zones to choose a zone
                        additionalProperties:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                              message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                      taints:
                        description: Taints for the pool's Nodes. A change replaces no machine.
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - key
                          - effect
                        items:
                          type: object
                          required:
                            - key
                            - effect
                          properties:
                            key:
                              type: string
                              maxLength: 317
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$') && !self.matches(r'^[^/]{254}')
                                  message: must be the key of a label, such as env or example.com/team
                                - rule: "!self.matches(r'(^|\\.)slipway\\.dev\\/')"
                                  message: labels under slipway.dev/ are reserved for Slipway; choose another key
                                - rule: "!self.matches(r'^node\\.(cloudprovider\\.)?kubernetes\\.io\\/')"
                                  message: Kubernetes uses this taint for a Node's own state; choose another key
                              description: The key of the taint.
                            value:
                              description: The value of the taint.
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                  message: 'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end'
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                              description: What happens to a Pod that does not tolerate the taint.
                      maxSurge:
                        description: How many extra machines may exist while the pool's machines are being replaced. Defaults to `operations.maxSurge`.
                        type: integer
                        minimum: 1
                        maximum: 25
                      aws:
                        description: The machines of the pool, if `provider` is `AWS`.
                        type: object
                        properties:
                          instanceType:
                            description: The instance type. Defaults to the default pool's.
                            type: string
                            minLength: 1
                            maxLength: 64
                          diskSize:
                            description: The size of the root volume, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 8
                            maximum: 65536
                          spot:
                            description: Uses spot instances, which cost less and which AWS may take back at any time.
                            type: boolean
                      vsphere:
                        description: The machines of the pool, if `provider` is `vSphere`.
                        type: object
                        properties:
                          cpus:
                            description: The number of CPUs of each VM. Defaults to the default pool's.
                            type: integer
                            minimum: 2
                          memoryMiB:
                            description: The memory of each VM, in MiB. Defaults to the default pool's.
                            type: integer
                            minimum: 2048
                          diskGiB:
                            description: The size of the first disk of each VM, in GiB. Defaults to the default pool's.
                            type: integer
                            minimum: 20
                      harvester:
                        description: The machines of the pool, if `provider` is `Harvester`.
                        type: object
                        properties:
                          template:
                            description: The name of a HarvesterMachineTemplate in the claim's namespace. Defaults to the default pool's.
                            type: string
                            maxLength: 253
                            x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                pools:
                  description: The present state of each of `spec.workerPools`.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - replicas
                      - readyReplicas
                    properties:
                      name:
                        type: string
                        description: The name of the pool.
                      replicas:
                        type: integer
                        description: How many machines the pool is to have. With `autoscale`, the autoscaler chose it.
                      readyReplicas:
                        type: integer
                        description: How many of its machines were healthy at the last check.
                      zones:
                        description: The zone of each machine that the pool is to have.
                        type: array
                        items:
                          type: string
                      setback:
                        description: Why a spot or autoscaled pool could not get a machine, and when Slipway tries again.
                        type: object
                        required:
                          - message
                          - retryAt
                        properties:
                          message:
                            type: string
                          retryAt:
                            type: string
                            format: date-time
                autoscaler:
                  description: The cluster-autoscaler that Slipway runs while a pool has `autoscale`.
                  type: object
                  required:
                    - namespace
                    - state
                  properties:
                    namespace:
                      type: string
                      description: The namespace on the hub that holds the autoscaler, its MachineSets and Machines.
                    image:
                      description: The autoscaler's image.
                      type: string
                    state:
                      type: string
                      enum:
                        - Starting
                        - Running
                        - Failing
                      description: "`Running` once its Deployment is available."
                    message:
                      description: Why it is `Failing`.
                      type: string
                    zones:
                      description: The zones in which each autoscaled pool has a MachineSet.
                      type: object
                      additionalProperties:
                        type: array
                        items:
                          type: string
                    observed:
                      description: A digest of what the last health check read in that namespace. Slipway checks again when it changes.
                      type: string
                clusterLabels:
                  description: The `spec.clusterLabels` with which the Cluster was last registered.
                  type: object
                  additionalProperties:
                    type: string
                addons:
                  description: The account's add-ons that have a `source`, as of the last time that they were applied.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        description: The name of the add-on in the account.
                      version:
                        description: The chart's version, the commit or the digest that was last installed.
                        type: string
                      takenOverBy:
                        description: The Distribution that owns the chart's objects. Slipway then leaves the add-on out.
                        type: string
                image:
                  description: The image that new machines boot from.
                  type: string
                imageFor:
                  description: A digest of the version, the account's image entry and the last retry. Slipway chooses `image` again when the digest changes.
                  type: string
                snapshot:
                  description: "The latest etcd snapshot: the `place` where it is stored, the cluster's `version` at the time, and the `time` when it was taken."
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
                  description: When `spec.lifetimeSeconds` runs out and Slipway deletes the cluster.
                  type: string
                  format: date-time
                checkedAt:
                  description: When Slipway last checked the health of the machines.
                  type: string
                  format: date-time
                readyNodes:
                  description: The number of Ready nodes at that check. Slipway checks the machines again when the number of Ready nodes changes.
                  type: integer
                reviewAt:
                  description: When the next repair or certificate renewal is due.
                  type: string
                  format: date-time
                repairs:
                  description: The `times` of the repairs in the last 24 hours, which count toward `maxRepairsPerDay`. `retry` is the retry request at which the count last started again.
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
                  description: Present if the cluster has been unreachable or has had too many unhealthy machines. `repairAfterSeconds` then counts from `endedAt`, the end of that outage, at the earliest.
                  type: object
                  properties:
                    unreachableSince:
                      type: string
                      format: date-time
                    endedAt:
                      type: string
                      format: date-time
                nextOrdinals:
                  description: The numbers that the next master and the next worker get in their names, so that no name is used twice.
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
                  description: The zone of each `master` and each `worker` that the cluster should have. When a machine is lost, its entry stays, so that the replacement is created in the same zone.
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
                  description: Identifies the vCenter or Harvester on which the cluster was built. If the account comes to lead to a different one, Slipway does nothing there for this cluster.
                  type: string
                restore:
                  description: Present while this object comes from a backup that may be out of date. Slipway changes no machine until the spec matches the real cluster, or until a new `slipway retry` accepts the difference. `retry` holds the earlier retry request, which does not count.
                  type: object
                  properties:
                    retry:
                      type: string
                backups:
                  description: The cluster's backups, if its account has `spec.backups`.
                  type: object
                  properties:
                    location:
                      description: Where the cluster's snapshots are, as an `s3://` URL.
                      type: string
                    latest:
                      description: The newest good snapshot.
                      type: object
                      required:
                        - id
                        - time
                        - version
                        - size
                        - cause
                      properties:
                        id:
                          type: string
                          description: The id of the snapshot.
                        time:
                          type: string
                          format: date-time
                          description: When the snapshot was taken.
                        version:
                          type: string
                          description: The control plane's Kubernetes version at that time.
                        size:
                          type: integer
                          description: The size of the stored object, in bytes.
                        cause:
                          type: string
                          enum:
                            - Schedule
                            - Request
                            - Upgrade
                          description: Why the snapshot was taken.
                    snapshots:
                      description: The good snapshots in the bucket, newest first.
                      type: array
                      items:
                        type: object
                        required:
                          - id
                          - time
                          - version
                          - size
                          - cause
                        properties:
                          id:
                            type: string
                            description: The id of the snapshot.
                          time:
                            type: string
                            format: date-time
                            description: When the snapshot was taken.
                          version:
                            type: string
                            description: The control plane's Kubernetes version at that time.
                          size:
                            type: integer
                            description: The size of the stored object, in bytes.
                          cause:
                            type: string
                            enum:
                              - Schedule
                              - Request
                              - Upgrade
                            description: Why the snapshot was taken.
                    unusable:
                      description: The number of other snapshots there. They are damaged, belong to another cluster, or need a backup key that the hub lacks.
                      type: integer
                    listedAt:
                      description: When `snapshots` was last read from the bucket.
                      type: string
                      format: date-time
                    nextAt:
                      description: When Slipway next takes a backup, or tries again.
                      type: string
                      format: date-time
                    lastError:
                      description: The `reason` and `message` with which the last attempt failed, and its `time`.
                      type: object
                      required:
                        - reason
                        - message
                        - time
                      properties:
                        reason:
                          type: string
                        message:
                          type: string
                        time:
                          type: string
                          format: date-time
                    failures:
                      description: The number of attempts in a row that have failed.
                      type: integer
                    request:
                      description: "The last request for a backup that Slipway has answered: a `digest` of the annotation `slipway.dev/backup`, and the id of the `snapshot` or else the `error`."
                      type: object
                      required:
                        - digest
                      properties:
                        digest:
                          type: string
                        snapshot:
                          type: string
                        error:
                          type: string
                    observedSettings:
                      description: A digest of the account's `spec.backups`, as Slipway last saw it.
                      type: string
                    since:
                      description: When those settings took effect. No backup is expected from before this time.
                      type: string
                      format: date-time
                restoreRequest:
                  description: The latest request to restore the cluster from a snapshot of its etcd.
                  type: object
                  required:
                    - id
                    - state
                  properties:
                    id:
                      type: string
                      description: The value of the annotation `slipway.dev/restore-snapshot`.
                    state:
                      type: string
                      enum:
                        - Awaiting
                        - Approved
                        - Rejected
                        - Refused
                      description: An approver approves or rejects. Slipway refuses a snapshot that it cannot use.
                    message:
                      description: Why the request was rejected or refused.
                      type: string
                    snapshot:
                      type: object
                      required:
                        - id
                        - time
                        - version
                      description: The snapshot's `id`, the `time` when it was taken, and the cluster's `version` then.
                      properties:
                        id:
                          type: string
                        time:
                          type: string
                          format: date-time
                        version:
                          type: string
                    effects:
                      description: What the restore would destroy, as its Approval shows it. If that changes, Slipway asks again.
                      type: object
                      required:
                        - change
                        - summary
                        - details
                        - version
                      properties:
                        change:
                          type: string
                        summary:
                          type: string
                        details:
                          type: string
                        version:
                          type: string
                recovery:
                  description: The latest restore from a snapshot, finished or not.
                  type: object
                  required:
                    - request
                    - clusterUID
                    - snapshot
                    - version
                    - master
                    - startedAt
                  properties:
                    request:
                      type: string
                      description: The `id` of the request that this restore answers.
                    clusterUID:
                      type: string
                      description: The UID of the ProvisionedCluster on which it began. It goes on for no other, such as a copy from a backup of the hub.
                    snapshot:
                      type: object
                      required:
                        - id
                        - time
                        - version
                      description: The snapshot's `id`, the `time` when it was taken, and the cluster's `version` then.
                      properties:
                        id:
                          type: string
                        time:
                          type: string
                          format: date-time
                        version:
                          type: string
                    version:
                      type: string
                      description: The Kubernetes version of the restored control plane.
                    master:
                      type: string
                      description: The name of the machine that starts from the snapshot.
                    startedAt:
                      type: string
                      format: date-time
                      description: When the restore began. Nothing is repaired until it ends.
                    staleKubelets:
                      description: The workers whose kubelets Slipway could not restart, and left to a person.
                      type: array
                      items:
                        type: string
                    finishedAt:
                      description: When the restored cluster was back in service.
                      type: string
                      format: date-time
                credentials:
                  description: The owner's and the hub's credentials for the cluster. It holds no secret.
                  type: object
                  properties:
                    owner:
                      description: The identity in the owner's kubeconfig.
                      type: object
                      required:
                        - user
                      properties:
                        user:
                          type: string
                          description: The name by which the cluster knows the holder, as in its audit log.
                        rotation:
                          description: A digest of the last request for a rotation that Slipway has completed.
                          type: string
                    hub:
                      description: The identity with which the hub probes and delivers.
                      type: object
                      required:
                        - user
                      properties:
                        user:
                          type: string
                          description: The name by which the cluster knows the holder, as in its audit log.
                        rotation:
                          description: A digest of the last request for a rotation that Slipway has completed.
                          type: string
                    renewsAt:
                      description: When Slipway next renews one of the two certificates.
                      type: string
                      format: date-time
                    irrevocableUntil:
                      description: When the certificate that release 0.3.0 issued for this cluster expires. It cannot be revoked, so every copy of it works until then.
                      type: string
                      format: date-time
                    error:
                      description: Why Slipway could not grant or revoke a credential at its last attempt.
                      type: string
                observedUID:
                  description: The UID of the object for which this status was written. After a restore, it differs from `metadata.uid`.
                  type: string
                machines:
                  description: All machines of the cluster.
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
                        description: The name of the machine, which is unique in the cluster. A replacement gets a new name.
                      role:
                        type: string
                        enum:
                          - master
                          - worker
                        description: Whether the machine is a master or a worker.
                      pool:
                        description: The pool of a worker. Absent for the pool named `default`.
                        type: string
                      phase:
                        type: string
                        enum:
                          - Planned
                          - Booting
                          - Joined
                          - Failed
                          - Draining
                          - Removing
                        description: The phase of the machine. Slipway records a machine as `Planned` before it creates it. A `Draining` machine may still return to service, for example if its pods do not leave.
                      version:
                        description: The Kubernetes version of the machine.
                        type: string
                      shape:
                        description: A digest of the machine's size, and of the image if the spec names one. Slipway replaces the machine when the spec gives a different digest.
                        type: string
                      since:
                        description: When the machine began to boot or to drain.
                        type: string
                        format: date-time
                      joinedAt:
                        description: When the machine joined the cluster as a Node.
                        type: string
                        format: date-time
                      unhealthySince:
                        description: Since when the machine has been unhealthy. `repairAfterSeconds` counts from this time.
                        type: string
                        format: date-time
                      renewsAt:
                        description: "For a master: when Slipway replaces it, so that its certificates do not expire."
                        type: string
                        format: date-time
                      unwantedSince:
                        description: Since when the autoscaler has named this machine for removal.
                        type: string
                        format: date-time
                      providerID:
                        description: The provider ID, by which Slipway finds the machine's Node.
                        type: string
                      nodeName:
                        description: The name of the machine's Node.
                        type: string
                      address:
                        description: The private address of the machine. An address from a vSphere pool is recorded before the machine is created.
                        type: string
                      zone:
                        description: The machine's availability zone on AWS, the account's zone on vSphere, or the zone of its host on Harvester.
                        type: string
                lastError:
                  description: Why the current step is being retried, or why it is slow.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A FleetUpgrade upgrades selected clusters to one Kubernetes version, in stages.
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
                  description: The Kubernetes version to upgrade the clusters to. A cluster that already has a newer version is not changed.
                clusters:
                  description: The clusters to upgrade, among those that Slipway built. If unset, all of those are upgraded. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                            message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                  description: The stages of the upgrade. They have the same fields as a Distribution's `spec.rollout.stages`.
                  maxItems: 50
                  type: array
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.name == b.name))
                      message: two stages have the same name; rename one
                    - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                      message: a stage without clusters takes all remaining clusters; put it last, or select its clusters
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
                        description: The name of the stage. It appears in status, and an approval refers to it.
                      clusters:
                        description: The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                  message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                        description: "How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once."
                        maxLength: 8
                        x-kubernetes-validations:
                          - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                            message: must be a whole number from 1, without quotes, or a percentage such as 25%
                        x-kubernetes-int-or-string: true
                      soakSeconds:
                        description: How long all clusters of the stage must stay healthy before the next stage begins.
                        type: integer
                        minimum: 0
                        maximum: 2592000
                      requireApproval:
                        description: Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.
                        type: boolean
                maxFailures:
                  default: 0
                  description: "How many clusters may fail before the FleetUpgrade stops: a number, or a percentage of all selected clusters."
                  maxLength: 8
                  x-kubernetes-validations:
                    - rule: "type(self) == int ? self >= 0 : self.matches(r'^(100|[1-9]?[0-9])%$')"
                      message: must be a whole number from 0, without quotes, or a percentage such as 25%
                  x-kubernetes-int-or-string: true
                progressDeadlineSeconds:
                  default: 600
                  description: Once a cluster's upgrade has begun, the cluster counts as failed if it, or an Application on it, is unhealthy for this many seconds.
                  type: integer
                  minimum: 1
                  maximum: 2592000
                windows:
                  description: Maintenance windows. A cluster's upgrade begins only while a window is open. If unset, an upgrade may begin at any time.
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
                        description: The days on which the window opens. If unset, it opens every day.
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
                        description: The time of day at which the window opens, such as `"22:00"`.
                      end:
                        type: string
                        maxLength: 5
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([01]?[0-9]|2[0-3]):[0-5][0-9]$')
                            message: must be a time of day in quotes, such as "22:30"
                        description: The time of day at which the window closes. If this is not later than `start`, the window closes on the next day.
                timeZone:
                  default: UTC
                  description: The time zone of the windows, such as `Europe/Oslo`.
                  type: string
                  maxLength: 64
            status:
              type: object
              properties:
                phase:
                  description: The phase of the FleetUpgrade. It stays `Complete` until the spec changes. It stays `Failed` until the spec changes or someone asks for a retry.
                  type: string
                  enum:
                    - Progressing
                    - Complete
                    - Failed
                version:
                  description: The target version to which the progress in this status refers.
                  type: string
                attempt:
                  description: A digest of the spec and of the retry and skip annotations. When it changes, a FleetUpgrade that is Complete or Failed is evaluated again.
                  type: string
                passed:
                  description: The stages that the upgrade has passed.
                  type: array
                  items:
                    type: string
                stage:
                  description: The stage that is in progress, or the stage in which the failure happened.
                  type: string
                step:
                  description: What the current stage is doing.
                  type: string
                  enum:
                    - AwaitingApproval
                    - Updating
                    - Soaking
                soakingSince:
                  description: When the soak began, which is when all clusters of the stage were healthy.
                  type: string
                  format: date-time
                waitingFor:
                  description: The clusters that the stage is waiting for. At most 100 are listed.
                  type: array
                  items:
                    type: string
                cause:
                  description: The cause of the failure.
                  type: string
                clusters:
                  description: The state of each cluster. An entry lists the `names` of clusters that have the same `stage`, `state` and `message`. For Unhealthy clusters, `since` is when they became unhealthy.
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
                  description: The decisions that Slipway has taken over from Approvals. Each allows the upgrade to one `version` to enter one `stage`.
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
                rejections:
                  description: The requests that an approver has rejected. Slipway asks again after a change or a retry.
                  type: array
                  items:
                    type: object
                    required:
                      - request
                      - by
                    properties:
                      request:
                        type: string
                      by:
                        type: string
                      reason:
                        type: string
                gates:
                  description: The last accepted `stages`, if one of them has `requireApproval`. They apply for as long as an edit that weakens them waits for an approver.
                  type: object
                  properties:
                    stages:
                      description: The stages, in order. Clusters that no stage selects form a final stage named `(rest)`.
                      maxItems: 50
                      type: array
                      x-kubernetes-validations:
                        - rule: self.all(a, self.exists_one(b, a.name == b.name))
                          message: two stages have the same name; rename one
                        - rule: self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)
                          message: a stage without clusters takes all remaining clusters; put it last, or select its clusters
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
                            description: The name of the stage. It appears in status, and an approval refers to it.
                          clusters:
                            description: The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. Select clusters with `names`, `regions`, `matchLabels` and `matchExpressions`. A cluster must match all of the fields that are set.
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
                                      message: the operators In and NotIn need values, and Exists and DoesNotExist take no values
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
                            description: "How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once."
                            maxLength: 8
                            x-kubernetes-validations:
                              - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                                message: must be a whole number from 1, without quotes, or a percentage such as 25%
                            x-kubernetes-int-or-string: true
                          soakSeconds:
                            description: How long all clusters of the stage must stay healthy before the next stage begins.
                            type: integer
                            minimum: 0
                            maximum: 2592000
                          requireApproval:
                            description: Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.
                            type: boolean
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: approvals.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: slipway.dev
  scope: Namespaced
  names:
    kind: Approval
    listKind: ApprovalList
    plural: approvals
    singular: approval
    categories:
      - slipway
  conversion:
    strategy: None
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Kind
          jsonPath: .spec.subject.kind
          type: string
        - name: Subject
          jsonPath: .spec.subject.name
          type: string
        - name: State
          jsonPath: .metadata.labels.slipway\.dev/state
          type: string
        - name: Decision
          jsonPath: .spec.decision.answer
          type: string
        - name: By
          jsonPath: .spec.decision.by
          type: string
        - name: Summary
          jsonPath: .spec.summary
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: An Approval shows a change that waits for a person, and records who decided on it, when and why. Slipway creates it.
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
                - subject
                - topic
                - change
                - summary
                - clusters
                - diff
              properties:
                subject:
                  type: object
                  required:
                    - kind
                    - name
                    - uid
                    - generation
                  description: The object that waits. It is in the Approval's namespace, unless its kind is cluster-scoped.
                  properties:
                    kind:
                      type: string
                      enum:
                        - ClusterClaim
                        - ClusterUpdateClaim
                        - Cluster
                        - Distribution
                        - Application
                        - FleetUpgrade
                        - ProvisionedCluster
                      description: The kind of the subject.
                    name:
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                      description: The name of the subject.
                    uid:
                      type: string
                      maxLength: 64
                      description: The UID of the subject. A decision never applies to a later object of that name.
                    generation:
                      type: integer
                      description: The `metadata.generation` of the subject when the Approval was made.
                topic:
                  type: string
                  enum:
                    - Request
                    - Stage
                    - ProtectedClusters
                    - GateEdit
                    - Restore
                  description: What waits. `Request` is a claim, an update claim or a Cluster. `Stage` is a stage of a rollout or of a FleetUpgrade. `ProtectedClusters` is new content for clusters that have `spec.requireApproval`. `GateEdit` is an edit that weakens or removes a gate. `Restore` is a restore of a cluster from a snapshot.
                change:
                  type: string
                  maxLength: 64
                  description: Identifies the exact change that is asked for. A decision applies to no other.
                stage:
                  description: The stage that the change is to enter.
                  type: string
                  maxLength: 63
                revision:
                  description: The revision that is asked for, in a rollout.
                  type: integer
                summary:
                  type: string
                  maxLength: 2000
                  description: What is asked for, in one sentence.
                clusters:
                  type: array
                  description: The clusters that the change would reach.
                  items:
                    type: string
                diff:
                  type: string
                  maxLength: 32000
                  description: What would change. It holds no values of Secrets, and says so if it leaves lines out.
                decision:
                  description: The decision. This is the only field that an approver writes, and only once.
                  type: object
                  required:
                    - answer
                    - by
                  properties:
                    answer:
                      type: string
                      enum:
                        - Approved
                        - Rejected
                      description: What the approver decided.
                    by:
                      type: string
                      maxLength: 1024
                      description: The approver's user name, as `kubectl auth whoami` shows it. The hub refuses any other name. It is `(unknown)` if the decision was written into the subject's status instead.
                    reason:
                      description: Why, in the words of the approver.
                      type: string
                      maxLength: 1000
                    at:
                      description: When the decision was made, by the approver's clock.
                      type: string
                      format: date-time
                    recordedAt:
                      description: When Slipway took note of the decision, by its own clock. Only Slipway writes it.
                      type: string
                      format: date-time
                    tookEffect:
                      description: False if the decision came too late, because the subject had changed or was gone. Only Slipway writes it.
                      type: boolean
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvesterclusters.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1_v1beta1
    cluster.x-k8s.io/v1beta2: v1alpha1_v1beta1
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
  conversion:
    strategy: None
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
          description: A HarvesterCluster provides what a Cluster API cluster needs on Harvester besides its machines, chiefly the load balancer.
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
                  message: targetNamespace cannot be changed, because the VMs and the load balancer cannot move to another namespace
              properties:
                server:
                  description: The address of Harvester's API server. Slipway copies it from the kubeconfig in `identitySecret`.
                  type: string
                identitySecret:
                  type: object
                  required:
                    - namespace
                    - name
                  description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                  properties:
                    namespace:
                      type: string
                      maxLength: 253
                      description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                    name:
                      type: string
                      maxLength: 253
                      description: The name of the Secret.
                targetNamespace:
                  type: string
                  maxLength: 63
                  description: The namespace on Harvester in which the VMs and the load balancer are created. Slipway creates the namespace if it is missing, and never deletes it.
                controlPlaneEndpoint:
                  description: The endpoint of the cluster's API server. Slipway writes the load balancer's address here.
                  type: object
                  properties:
                    host:
                      description: The address of the load balancer. An empty value and `0.0.0.0` both count as unset.
                      type: string
                      maxLength: 512
                    port:
                      description: The port of the API server, which is 6443.
                      type: integer
                loadBalancerConfig:
                  type: object
                  required:
                    - ipamType
                  description: The load balancer in front of the masters.
                  properties:
                    ipamType:
                      type: string
                      enum:
                        - dhcp
                        - pool
                        - ippool
                      description: "Where the load balancer's address comes from: DHCP or an IPPool. `ippool` is another spelling of `pool`. The address must be on the network of Harvester's hosts, because a host answers for it."
                    ipPoolRef:
                      description: "If `ipamType` is `pool`: the name of an existing IPPool on Harvester. Slipway never changes or deletes that pool."
                      type: string
                      maxLength: 253
                    ipPool:
                      description: "If `ipamType` is `pool` and `ipPoolRef` is unset: an IPPool that Slipway creates for this cluster and deletes with it."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                        subnet:
                          type: string
                          description: The IPv4 subnet of the pool, in CIDR notation.
                        gateway:
                          type: string
                          description: The gateway of the subnet.
                        rangeStart:
                          description: The first address that the pool may assign.
                          type: string
                        rangeEnd:
                          description: The last address that the pool may assign.
                          type: string
                    listeners:
                      description: Ports that the load balancer forwards to the masters, in addition to 6443. Slipway applies later edits to the load balancer.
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
                            message: the name api-server and TCP port 6443 belong to the built-in listener; choose another name or port
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            description: The name of the listener.
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port on the load balancer's address.
                          protocol:
                            type: string
                            enum:
                              - TCP
                              - UDP
                            description: The protocol of the listener.
                          backendPort:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port on the masters to which traffic is forwarded.
                    description:
                      description: The description that Harvester shows for the load balancer.
                      type: string
                vmNetworkConfig:
                  description: Gives each VM a [static address](harvester.md#static-addresses) from a pool. Without it, VMs use DHCP. An edit applies to VMs that are created later.
                  type: object
                  required:
                    - gateway
                    - subnetMask
                  x-kubernetes-validations:
                    - rule: self.?ipPoolRef.orValue('') != '' || has(self.ipPoolRefs) && size(self.ipPoolRefs) > 0 || has(self.ipPool)
                      message: vmNetworkConfig needs ipPoolRef, ipPoolRefs or ipPool
                    - rule: isIP(self.gateway) && ip(self.gateway).family() == 4
                      message: gateway must be an IPv4 address
                    - rule: "!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))"
                      message: dnsServers must be IP addresses
                    - rule: "!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'^[A-Za-z0-9_][-A-Za-z0-9_.]*$'))"
                      message: dnsSearch must be domain names, such as corp.example
                    - rule: self.subnetMask.matches(r'^(255\.(0|128|192|224|240|248|252|254)\.0\.0|255\.255\.(0|128|192|224|240|248|252|254)\.0|255\.255\.255\.(0|128|192|224|240|248|252))$')
                      message: subnetMask must be a mask such as 255.255.255.0
                  properties:
                    gateway:
                      type: string
                      maxLength: 64
                      description: The VM's default gateway.
                    dnsServers:
                      description: The VM's DNS servers.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 64
                    dnsSearch:
                      description: The VM's DNS search domains.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    subnetMask:
                      type: string
                      maxLength: 64
                      description: The mask of the VM's subnet, such as `255.255.255.0`.
                    ipPoolRef:
                      description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                      type: string
                      maxLength: 253
                    ipPoolRefs:
                      description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    ipPool:
                      description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                        subnet:
                          type: string
                          description: The IPv4 subnet of the pool, in CIDR notation.
                        gateway:
                          type: string
                          description: The gateway of the subnet.
                        rangeStart:
                          description: The first address that the pool may assign.
                          type: string
                        rangeEnd:
                          description: The last address that the pool may assign.
                          type: string
                updateCloudProviderConfig:
                  description: Makes Slipway create a kubeconfig for Harvester's cloud provider and put it into the manifests in a ConfigMap. If all five fields are empty strings, the block counts as unset.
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
                      description: The namespace of the ConfigMap, on the hub, that holds the manifests.
                    manifestsConfigMapName:
                      type: string
                      maxLength: 253
                      description: The name of that ConfigMap.
                    manifestsConfigMapKey:
                      type: string
                      maxLength: 253
                      description: The key of the ConfigMap that holds the manifests, as YAML documents.
                    cloudConfigCredentialsSecretName:
                      type: string
                      maxLength: 253
                      description: The name of the Secret among the manifests that receives the kubeconfig. It is in the namespace `kube-system`. Slipway adds the Secret to the manifests if it is missing.
                    cloudConfigCredentialsSecretKey:
                      type: string
                      maxLength: 253
                      description: The key of that Secret under which the kubeconfig is stored.
            status:
              type: object
              properties:
                ready:
                  description: Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: The reason for a permanent failure. Slipway does not set it for a problem that may pass.
                  type: string
                failureMessage:
                  description: A description of the failure in `failureReason`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).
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
                        maxLength: 316
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                failureDomains:
                  description: The zones of Harvester's hosts, or the hosts themselves unless all have a zone. Cluster API [spreads the masters](harvester.md#where-vms-run) over them under its v1beta2 contract.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 256
                      controlPlane:
                        type: boolean
                      attributes:
                        type: object
                        additionalProperties:
                          type: string
                home:
                  description: The Harvester and the namespace in which Slipway creates this object's resources. Slipway records them before it creates the first resource. `harvesterID` is the UID of Harvester's `kube-system` namespace.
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
                      description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                        name:
                          type: string
                          maxLength: 253
                          description: The name of the Secret.
                    targetNamespace:
                      type: string
                    harvesterID:
                      type: string
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
    - name: v1beta1
      served: true
      storage: false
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
          description: A HarvesterCluster provides what a Cluster API cluster needs on Harvester besides its machines, chiefly the load balancer.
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
                  message: targetNamespace cannot be changed, because the VMs and the load balancer cannot move to another namespace
              properties:
                server:
                  description: The address of Harvester's API server. Slipway copies it from the kubeconfig in `identitySecret`.
                  type: string
                identitySecret:
                  type: object
                  required:
                    - namespace
                    - name
                  description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                  properties:
                    namespace:
                      type: string
                      maxLength: 253
                      description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                    name:
                      type: string
                      maxLength: 253
                      description: The name of the Secret.
                targetNamespace:
                  type: string
                  maxLength: 63
                  description: The namespace on Harvester in which the VMs and the load balancer are created. Slipway creates the namespace if it is missing, and never deletes it.
                controlPlaneEndpoint:
                  description: The endpoint of the cluster's API server. Slipway writes the load balancer's address here.
                  type: object
                  properties:
                    host:
                      description: The address of the load balancer. An empty value and `0.0.0.0` both count as unset.
                      type: string
                      maxLength: 512
                    port:
                      description: The port of the API server, which is 6443.
                      type: integer
                loadBalancerConfig:
                  type: object
                  required:
                    - ipamType
                  description: The load balancer in front of the masters.
                  properties:
                    ipamType:
                      type: string
                      enum:
                        - dhcp
                        - pool
                        - ippool
                      description: "Where the load balancer's address comes from: DHCP or an IPPool. `ippool` is another spelling of `pool`. The address must be on the network of Harvester's hosts, because a host answers for it."
                    ipPoolRef:
                      description: "If `ipamType` is `pool`: the name of an existing IPPool on Harvester. Slipway never changes or deletes that pool."
                      type: string
                      maxLength: 253
                    ipPool:
                      description: "If `ipamType` is `pool` and `ipPoolRef` is unset: an IPPool that Slipway creates for this cluster and deletes with it."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                        subnet:
                          type: string
                          description: The IPv4 subnet of the pool, in CIDR notation.
                        gateway:
                          type: string
                          description: The gateway of the subnet.
                        rangeStart:
                          description: The first address that the pool may assign.
                          type: string
                        rangeEnd:
                          description: The last address that the pool may assign.
                          type: string
                    listeners:
                      description: Ports that the load balancer forwards to the masters, in addition to 6443. Slipway applies later edits to the load balancer.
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
                            message: the name api-server and TCP port 6443 belong to the built-in listener; choose another name or port
                        properties:
                          name:
                            type: string
                            maxLength: 253
                            description: The name of the listener.
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port on the load balancer's address.
                          protocol:
                            type: string
                            enum:
                              - TCP
                              - UDP
                            description: The protocol of the listener.
                          backendPort:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: The port on the masters to which traffic is forwarded.
                    description:
                      description: The description that Harvester shows for the load balancer.
                      type: string
                vmNetworkConfig:
                  description: Gives each VM a [static address](harvester.md#static-addresses) from a pool. Without it, VMs use DHCP. An edit applies to VMs that are created later.
                  type: object
                  required:
                    - gateway
                    - subnetMask
                  x-kubernetes-validations:
                    - rule: self.?ipPoolRef.orValue('') != '' || has(self.ipPoolRefs) && size(self.ipPoolRefs) > 0 || has(self.ipPool)
                      message: vmNetworkConfig needs ipPoolRef, ipPoolRefs or ipPool
                    - rule: isIP(self.gateway) && ip(self.gateway).family() == 4
                      message: gateway must be an IPv4 address
                    - rule: "!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))"
                      message: dnsServers must be IP addresses
                    - rule: "!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'^[A-Za-z0-9_][-A-Za-z0-9_.]*$'))"
                      message: dnsSearch must be domain names, such as corp.example
                    - rule: self.subnetMask.matches(r'^(255\.(0|128|192|224|240|248|252|254)\.0\.0|255\.255\.(0|128|192|224|240|248|252|254)\.0|255\.255\.255\.(0|128|192|224|240|248|252))$')
                      message: subnetMask must be a mask such as 255.255.255.0
                  properties:
                    gateway:
                      type: string
                      maxLength: 64
                      description: The VM's default gateway.
                    dnsServers:
                      description: The VM's DNS servers.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 64
                    dnsSearch:
                      description: The VM's DNS search domains.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    subnetMask:
                      type: string
                      maxLength: 64
                      description: The mask of the VM's subnet, such as `255.255.255.0`.
                    ipPoolRef:
                      description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                      type: string
                      maxLength: 253
                    ipPoolRefs:
                      description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    ipPool:
                      description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                        subnet:
                          type: string
                          description: The IPv4 subnet of the pool, in CIDR notation.
                        gateway:
                          type: string
                          description: The gateway of the subnet.
                        rangeStart:
                          description: The first address that the pool may assign.
                          type: string
                        rangeEnd:
                          description: The last address that the pool may assign.
                          type: string
                updateCloudProviderConfig:
                  description: Makes Slipway create a kubeconfig for Harvester's cloud provider and put it into the manifests in a ConfigMap. If all five fields are empty strings, the block counts as unset.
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
                      description: The namespace of the ConfigMap, on the hub, that holds the manifests.
                    manifestsConfigMapName:
                      type: string
                      maxLength: 253
                      description: The name of that ConfigMap.
                    manifestsConfigMapKey:
                      type: string
                      maxLength: 253
                      description: The key of the ConfigMap that holds the manifests, as YAML documents.
                    cloudConfigCredentialsSecretName:
                      type: string
                      maxLength: 253
                      description: The name of the Secret among the manifests that receives the kubeconfig. It is in the namespace `kube-system`. Slipway adds the Secret to the manifests if it is missing.
                    cloudConfigCredentialsSecretKey:
                      type: string
                      maxLength: 253
                      description: The key of that Secret under which the kubeconfig is stored.
            status:
              type: object
              properties:
                ready:
                  description: Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: The reason for a permanent failure. Slipway does not set it for a problem that may pass.
                  type: string
                failureMessage:
                  description: A description of the failure in `failureReason`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).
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
                        maxLength: 316
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                failureDomains:
                  description: The zones of Harvester's hosts, or the hosts themselves unless all have a zone. Cluster API [spreads the masters](harvester.md#where-vms-run) over them under its v1beta2 contract.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        minLength: 1
                        maxLength: 256
                      controlPlane:
                        type: boolean
                      attributes:
                        type: object
                        additionalProperties:
                          type: string
                home:
                  description: The Harvester and the namespace in which Slipway creates this object's resources. Slipway records them before it creates the first resource. `harvesterID` is the UID of Harvester's `kube-system` namespace.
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
                      description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                        name:
                          type: string
                          maxLength: 253
                          description: The name of the Secret.
                    targetNamespace:
                      type: string
                    harvesterID:
                      type: string
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvestermachines.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1_v1beta1
    cluster.x-k8s.io/v1beta2: v1alpha1_v1beta1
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
  conversion:
    strategy: None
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
          description: A HarvesterMachine provides the VM for one Cluster API Machine.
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
                  message: a volume must have either volumeType image and an imageName, or volumeType storageClass, a storageClass and a volumeSize
                - rule: self.volumes.all(v, v.?bootOrder.orValue(0) == 0 || self.volumes.exists_one(other, other.?bootOrder.orValue(0) == v.bootOrder))
                  message: two volumes have the same bootOrder; give each volume a different one
                - rule: "!has(self.networkConfig) || !has(self.vmNetworkConfig)"
                  message: set networkConfig or vmNetworkConfig, not both
                - rule: "!self.?firmware.?secureBoot.orValue(false) || self.?firmware.?efi.orValue(false)"
                  message: firmware.secureBoot needs firmware.efi
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.networkConfig) ? has(oldSelf.networkConfig) && self.networkConfig == oldSelf.networkConfig : !has(oldSelf.networkConfig))"
                  message: networkConfig cannot be changed once the VM exists; replace the machine instead
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.vmNetworkConfig) ? has(oldSelf.vmNetworkConfig) && self.vmNetworkConfig == oldSelf.vmNetworkConfig : !has(oldSelf.vmNetworkConfig))"
                  message: vmNetworkConfig cannot be changed once the VM exists; replace the machine instead
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.firmware) ? has(oldSelf.firmware) && self.firmware == oldSelf.firmware : !has(oldSelf.firmware))"
                  message: firmware cannot be changed once the VM exists; replace the machine instead
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.tpm) ? has(oldSelf.tpm) && self.tpm == oldSelf.tpm : !has(oldSelf.tpm))"
                  message: tpm cannot be changed once the VM exists; replace the machine instead
                - rule: oldSelf.?providerID.orValue('') == '' || self.cpu == oldSelf.cpu && self.memory == oldSelf.memory && self.sshUser == oldSelf.sshUser && self.sshKeyPair == oldSelf.sshKeyPair && self.networks == oldSelf.networks && self.volumes == oldSelf.volumes
                  message: cpu, memory, sshUser, sshKeyPair, networks, volumes cannot be changed once the VM exists; replace the machine instead
              properties:
                cpu:
                  type: integer
                  description: The number of virtual CPUs.
                memory:
                  type: string
                  maxLength: 64
                  description: The amount of memory, such as `8Gi`.
                sshUser:
                  type: string
                  maxLength: 64
                  description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                sshKeyPair:
                  type: string
                  maxLength: 512
                  description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                networks:
                  maxItems: 32
                  type: array
                  description: The VM networks to attach. The VM gets one interface for each.
                  items:
                    type: string
                    maxLength: 512
                networkConfig:
                  description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                  type: object
                  required:
                    - gateway
                    - address
                  x-kubernetes-validations:
                    - rule: isIP(self.gateway) && ip(self.gateway).family() == 4
                      message: gateway must be an IPv4 address
                    - rule: "!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))"
                      message: dnsServers must be IP addresses
                    - rule: "!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'^[A-Za-z0-9_][-A-Za-z0-9_.]*$'))"
                      message: dnsSearch must be domain names, such as corp.example
                    - rule: isIP(self.address) && ip(self.address).family() == 4 || isCIDR(self.address) && cidr(self.address).ip().family() == 4
                      message: address must be an IPv4 address, with or without a prefix length
                  properties:
                    gateway:
                      type: string
                      maxLength: 64
                      description: The VM's default gateway.
                    dnsServers:
                      description: The VM's DNS servers.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 64
                    dnsSearch:
                      description: The VM's DNS search domains.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    address:
                      type: string
                      maxLength: 64
                      description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                vmNetworkConfig:
                  description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                  type: object
                  required:
                    - gateway
                    - subnetMask
                  x-kubernetes-validations:
                    - rule: (self.?ipPoolRef.orValue('') != '' || has(self.ipPoolRefs) && size(self.ipPoolRefs) > 0) && !has(self.ipPool)
                      message: a machine's vmNetworkConfig needs ipPoolRef or ipPoolRefs, and cannot have an ipPool
                    - rule: isIP(self.gateway) && ip(self.gateway).family() == 4
                      message: gateway must be an IPv4 address
                    - rule: "!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))"
                      message: dnsServers must be IP addresses
                    - rule: "!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'^[A-Za-z0-9_][-A-Za-z0-9_.]*$'))"
                      message: dnsSearch must be domain names, such as corp.example
                    - rule: self.subnetMask.matches(r'^(255\.(0|128|192|224|240|248|252|254)\.0\.0|255\.255\.(0|128|192|224|240|248|252|254)\.0|255\.255\.255\.(0|128|192|224|240|248|252))$')
                      message: subnetMask must be a mask such as 255.255.255.0
                  properties:
                    gateway:
                      type: string
                      maxLength: 64
                      description: The VM's default gateway.
                    dnsServers:
                      description: The VM's DNS servers.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 64
                    dnsSearch:
                      description: The VM's DNS search domains.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    subnetMask:
                      type: string
                      maxLength: 64
                      description: The mask of the VM's subnet, such as `255.255.255.0`.
                    ipPoolRef:
                      description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                      type: string
                      maxLength: 253
                    ipPoolRefs:
                      description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    ipPool:
                      description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                        subnet:
                          type: string
                          description: The IPv4 subnet of the pool, in CIDR notation.
                        gateway:
                          type: string
                          description: The gateway of the subnet.
                        rangeStart:
                          description: The first address that the pool may assign.
                          type: string
                        rangeEnd:
                          description: The last address that the pool may assign.
                          type: string
                volumes:
                  maxItems: 64
                  type: array
                  description: The disks of the VM.
                  items:
                    type: object
                    required:
                      - volumeType
                    properties:
                      volumeType:
                        type: string
                        maxLength: 32
                        description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                      imageName:
                        description: "If `volumeType` is `image`: the display name or the name of the image."
                        type: string
                        maxLength: 512
                      storageClass:
                        description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                        type: string
                        maxLength: 512
                      volumeSize:
                        description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                        x-kubernetes-int-or-string: true
                      bootOrder:
                        description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                        type: integer
                        minimum: 0
                firmware:
                  description: The firmware of the VM. The default is BIOS.
                  type: object
                  properties:
                    efi:
                      description: Boots the VM with UEFI.
                      type: boolean
                    secureBoot:
                      description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                      type: boolean
                tpm:
                  description: An emulated Trusted Platform Module.
                  type: object
                  properties:
                    enabled:
                      description: Gives the VM the device.
                      type: boolean
                    persistent:
                      description: "If `enabled` is true: keeps the device's state when the VM restarts."
                      type: boolean
                failureDomain:
                  description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                  type: string
                  maxLength: 256
                nodeAffinity:
                  description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                  description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                  description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
                  type: string
                  maxLength: 512
            status:
              type: object
              properties:
                ready:
                  description: Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: The reason for a permanent failure. Slipway does not set it for a problem that may pass.
                  type: string
                failureMessage:
                  description: A description of the failure in `failureReason`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).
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
                        maxLength: 316
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                addresses:
                  description: The addresses that the guest agent reports on the networks in `spec.networks`.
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
                allocatedIPAddress:
                  description: The address that the machine holds in a pool.
                  type: string
                allocatedPoolRef:
                  description: The name of that IPPool.
                  type: string
                failureDomain:
                  description: The failure domain for which the VM was created.
                  type: string
                home:
                  description: The Harvester and the namespace in which Slipway creates this object's resources. Slipway records them before it creates the first resource. `harvesterID` is the UID of Harvester's `kube-system` namespace.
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
                      description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                        name:
                          type: string
                          maxLength: 253
                          description: The name of the Secret.
                    targetNamespace:
                      type: string
                    harvesterID:
                      type: string
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
    - name: v1beta1
      served: true
      storage: false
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
          description: A HarvesterMachine provides the VM for one Cluster API Machine.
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
                  message: a volume must have either volumeType image and an imageName, or volumeType storageClass, a storageClass and a volumeSize
                - rule: self.volumes.all(v, v.?bootOrder.orValue(0) == 0 || self.volumes.exists_one(other, other.?bootOrder.orValue(0) == v.bootOrder))
                  message: two volumes have the same bootOrder; give each volume a different one
                - rule: "!has(self.networkConfig) || !has(self.vmNetworkConfig)"
                  message: set networkConfig or vmNetworkConfig, not both
                - rule: "!self.?firmware.?secureBoot.orValue(false) || self.?firmware.?efi.orValue(false)"
                  message: firmware.secureBoot needs firmware.efi
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.networkConfig) ? has(oldSelf.networkConfig) && self.networkConfig == oldSelf.networkConfig : !has(oldSelf.networkConfig))"
                  message: networkConfig cannot be changed once the VM exists; replace the machine instead
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.vmNetworkConfig) ? has(oldSelf.vmNetworkConfig) && self.vmNetworkConfig == oldSelf.vmNetworkConfig : !has(oldSelf.vmNetworkConfig))"
                  message: vmNetworkConfig cannot be changed once the VM exists; replace the machine instead
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.firmware) ? has(oldSelf.firmware) && self.firmware == oldSelf.firmware : !has(oldSelf.firmware))"
                  message: firmware cannot be changed once the VM exists; replace the machine instead
                - rule: "oldSelf.?providerID.orValue('') == '' || (has(self.tpm) ? has(oldSelf.tpm) && self.tpm == oldSelf.tpm : !has(oldSelf.tpm))"
                  message: tpm cannot be changed once the VM exists; replace the machine instead
                - rule: oldSelf.?providerID.orValue('') == '' || self.cpu == oldSelf.cpu && self.memory == oldSelf.memory && self.sshUser == oldSelf.sshUser && self.sshKeyPair == oldSelf.sshKeyPair && self.networks == oldSelf.networks && self.volumes == oldSelf.volumes
                  message: cpu, memory, sshUser, sshKeyPair, networks, volumes cannot be changed once the VM exists; replace the machine instead
              properties:
                cpu:
                  type: integer
                  description: The number of virtual CPUs.
                memory:
                  type: string
                  maxLength: 64
                  description: The amount of memory, such as `8Gi`.
                sshUser:
                  type: string
                  maxLength: 64
                  description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                sshKeyPair:
                  type: string
                  maxLength: 512
                  description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                networks:
                  maxItems: 32
                  type: array
                  description: The VM networks to attach. The VM gets one interface for each.
                  items:
                    type: string
                    maxLength: 512
                networkConfig:
                  description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                  type: object
                  required:
                    - gateway
                    - address
                  x-kubernetes-validations:
                    - rule: isIP(self.gateway) && ip(self.gateway).family() == 4
                      message: gateway must be an IPv4 address
                    - rule: "!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))"
                      message: dnsServers must be IP addresses
                    - rule: "!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'^[A-Za-z0-9_][-A-Za-z0-9_.]*$'))"
                      message: dnsSearch must be domain names, such as corp.example
                    - rule: isIP(self.address) && ip(self.address).family() == 4 || isCIDR(self.address) && cidr(self.address).ip().family() == 4
                      message: address must be an IPv4 address, with or without a prefix length
                  properties:
                    gateway:
                      type: string
                      maxLength: 64
                      description: The VM's default gateway.
                    dnsServers:
                      description: The VM's DNS servers.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 64
                    dnsSearch:
                      description: The VM's DNS search domains.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    address:
                      type: string
                      maxLength: 64
                      description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                vmNetworkConfig:
                  description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                  type: object
                  required:
                    - gateway
                    - subnetMask
                  x-kubernetes-validations:
                    - rule: (self.?ipPoolRef.orValue('') != '' || has(self.ipPoolRefs) && size(self.ipPoolRefs) > 0) && !has(self.ipPool)
                      message: a machine's vmNetworkConfig needs ipPoolRef or ipPoolRefs, and cannot have an ipPool
                    - rule: isIP(self.gateway) && ip(self.gateway).family() == 4
                      message: gateway must be an IPv4 address
                    - rule: "!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))"
                      message: dnsServers must be IP addresses
                    - rule: "!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'^[A-Za-z0-9_][-A-Za-z0-9_.]*$'))"
                      message: dnsSearch must be domain names, such as corp.example
                    - rule: self.subnetMask.matches(r'^(255\.(0|128|192|224|240|248|252|254)\.0\.0|255\.255\.(0|128|192|224|240|248|252|254)\.0|255\.255\.255\.(0|128|192|224|240|248|252))$')
                      message: subnetMask must be a mask such as 255.255.255.0
                  properties:
                    gateway:
                      type: string
                      maxLength: 64
                      description: The VM's default gateway.
                    dnsServers:
                      description: The VM's DNS servers.
                      maxItems: 16
                      type: array
                      items:
                        type: string
                        maxLength: 64
                    dnsSearch:
                      description: The VM's DNS search domains.
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    subnetMask:
                      type: string
                      maxLength: 64
                      description: The mask of the VM's subnet, such as `255.255.255.0`.
                    ipPoolRef:
                      description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                      type: string
                      maxLength: 253
                    ipPoolRefs:
                      description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 253
                    ipPool:
                      description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                      type: object
                      required:
                        - vmNetwork
                        - subnet
                        - gateway
                      properties:
                        vmNetwork:
                          type: string
                          description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                        subnet:
                          type: string
                          description: The IPv4 subnet of the pool, in CIDR notation.
                        gateway:
                          type: string
                          description: The gateway of the subnet.
                        rangeStart:
                          description: The first address that the pool may assign.
                          type: string
                        rangeEnd:
                          description: The last address that the pool may assign.
                          type: string
                volumes:
                  maxItems: 64
                  type: array
                  description: The disks of the VM.
                  items:
                    type: object
                    required:
                      - volumeType
                    properties:
                      volumeType:
                        type: string
                        maxLength: 32
                        description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                      imageName:
                        description: "If `volumeType` is `image`: the display name or the name of the image."
                        type: string
                        maxLength: 512
                      storageClass:
                        description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                        type: string
                        maxLength: 512
                      volumeSize:
                        description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                        x-kubernetes-int-or-string: true
                      bootOrder:
                        description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                        type: integer
                        minimum: 0
                firmware:
                  description: The firmware of the VM. The default is BIOS.
                  type: object
                  properties:
                    efi:
                      description: Boots the VM with UEFI.
                      type: boolean
                    secureBoot:
                      description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                      type: boolean
                tpm:
                  description: An emulated Trusted Platform Module.
                  type: object
                  properties:
                    enabled:
                      description: Gives the VM the device.
                      type: boolean
                    persistent:
                      description: "If `enabled` is true: keeps the device's state when the VM restarts."
                      type: boolean
                failureDomain:
                  description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                  type: string
                  maxLength: 256
                nodeAffinity:
                  description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                  description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                  description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
                  type: string
                  maxLength: 512
            status:
              type: object
              properties:
                ready:
                  description: Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: The reason for a permanent failure. Slipway does not set it for a problem that may pass.
                  type: string
                failureMessage:
                  description: A description of the failure in `failureReason`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).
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
                        maxLength: 316
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                addresses:
                  description: The addresses that the guest agent reports on the networks in `spec.networks`.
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
                allocatedIPAddress:
                  description: The address that the machine holds in a pool.
                  type: string
                allocatedPoolRef:
                  description: The name of that IPPool.
                  type: string
                failureDomain:
                  description: The failure domain for which the VM was created.
                  type: string
                home:
                  description: The Harvester and the namespace in which Slipway creates this object's resources. Slipway records them before it creates the first resource. `harvesterID` is the UID of Harvester's `kube-system` namespace.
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
                      description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                      properties:
                        namespace:
                          type: string
                          maxLength: 253
                          description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                        name:
                          type: string
                          maxLength: 253
                          description: The name of the Secret.
                    targetNamespace:
                      type: string
                    harvesterID:
                      type: string
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: harvesterclustertemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/provider: infrastructure-harvester
    cluster.x-k8s.io/v1beta1: v1alpha1_v1beta1
    cluster.x-k8s.io/v1beta2: v1alpha1_v1beta1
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
  conversion:
    strategy: None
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
          description: A HarvesterClusterTemplate holds the settings of a cluster on Harvester. ClusterClaims and Cluster API's ClusterClasses refer to it.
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
                      description: Labels and annotations that Cluster API copies to the objects that it creates from this template. A ClusterClaim does not use them.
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
                      description: The spec of a [HarvesterCluster](#harvestercluster). In a template, `server` and `controlPlaneEndpoint` are informational only.
                      properties:
                        server:
                          description: The address of Harvester's API server. Slipway copies it from the kubeconfig in `identitySecret`.
                          type: string
                        identitySecret:
                          type: object
                          required:
                            - namespace
                            - name
                          description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                          properties:
                            namespace:
                              type: string
                              maxLength: 253
                              description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                            name:
                              type: string
                              maxLength: 253
                              description: The name of the Secret.
                        targetNamespace:
                          type: string
                          maxLength: 63
                          description: The namespace on Harvester in which the VMs and the load balancer are created. Slipway creates the namespace if it is missing, and never deletes it.
                        controlPlaneEndpoint:
                          description: The endpoint of the cluster's API server. Slipway writes the load balancer's address here.
                          type: object
                          properties:
                            host:
                              description: The address of the load balancer. An empty value and `0.0.0.0` both count as unset.
                              type: string
                              maxLength: 512
                            port:
                              description: The port of the API server, which is 6443.
                              type: integer
                        loadBalancerConfig:
                          type: object
                          required:
                            - ipamType
                          description: The load balancer in front of the masters.
                          properties:
                            ipamType:
                              type: string
                              enum:
                                - dhcp
                                - pool
                                - ippool
                              description: "Where the load balancer's address comes from: DHCP or an IPPool. `ippool` is another spelling of `pool`. The address must be on the network of Harvester's hosts, because a host answers for it."
                            ipPoolRef:
                              description: "If `ipamType` is `pool`: the name of an existing IPPool on Harvester. Slipway never changes or deletes that pool."
                              type: string
                              maxLength: 253
                            ipPool:
                              description: "If `ipamType` is `pool` and `ipPoolRef` is unset: an IPPool that Slipway creates for this cluster and deletes with it."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                            listeners:
                              description: Ports that the load balancer forwards to the masters, in addition to 6443. Slipway applies later edits to the load balancer.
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
                                    message: the name api-server and TCP port 6443 belong to the built-in listener; choose another name or port
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    description: The name of the listener.
                                  port:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the load balancer's address.
                                  protocol:
                                    type: string
                                    enum:
                                      - TCP
                                      - UDP
                                    description: The protocol of the listener.
                                  backendPort:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the masters to which traffic is forwarded.
                            description:
                              description: The description that Harvester shows for the load balancer.
                              type: string
                        vmNetworkConfig:
                          description: Gives each VM a [static address](harvester.md#static-addresses) from a pool. Without it, VMs use DHCP. An edit applies to VMs that are created later.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        updateCloudProviderConfig:
                          description: Makes Slipway create a kubeconfig for Harvester's cloud provider and put it into the manifests in a ConfigMap. If all five fields are empty strings, the block counts as unset.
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
                              description: The namespace of the ConfigMap, on the hub, that holds the manifests.
                            manifestsConfigMapName:
                              type: string
                              maxLength: 253
                              description: The name of that ConfigMap.
                            manifestsConfigMapKey:
                              type: string
                              maxLength: 253
                              description: The key of the ConfigMap that holds the manifests, as YAML documents.
                            cloudConfigCredentialsSecretName:
                              type: string
                              maxLength: 253
                              description: The name of the Secret among the manifests that receives the kubeconfig. It is in the namespace `kube-system`. Slipway adds the Secret to the manifests if it is missing.
                            cloudConfigCredentialsSecretKey:
                              type: string
                              maxLength: 253
                              description: The key of that Secret under which the kubeconfig is stored.
            status:
              description: "Informational only: Slipway does not act on it."
              type: object
              properties:
                ready:
                  description: Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: The reason for a permanent failure. Slipway does not set it for a problem that may pass.
                  type: string
                failureMessage:
                  description: A description of the failure in `failureReason`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).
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
                        maxLength: 316
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        type: string
                        maxLength: 32768
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
    - name: v1beta1
      served: true
      storage: false
      additionalPrinterColumns:
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A HarvesterClusterTemplate holds the settings of a cluster on Harvester. ClusterClaims and Cluster API's ClusterClasses refer to it.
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
                      description: Labels and annotations that Cluster API copies to the objects that it creates from this template. A ClusterClaim does not use them.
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
                      description: The spec of a [HarvesterCluster](#harvestercluster). In a template, `server` and `controlPlaneEndpoint` are informational only.
                      properties:
                        server:
                          description: The address of Harvester's API server. Slipway copies it from the kubeconfig in `identitySecret`.
                          type: string
                        identitySecret:
                          type: object
                          required:
                            - namespace
                            - name
                          description: A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.
                          properties:
                            namespace:
                              type: string
                              maxLength: 253
                              description: The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation `slipway.dev/shared-with`.
                            name:
                              type: string
                              maxLength: 253
                              description: The name of the Secret.
                        targetNamespace:
                          type: string
                          maxLength: 63
                          description: The namespace on Harvester in which the VMs and the load balancer are created. Slipway creates the namespace if it is missing, and never deletes it.
                        controlPlaneEndpoint:
                          description: The endpoint of the cluster's API server. Slipway writes the load balancer's address here.
                          type: object
                          properties:
                            host:
                              description: The address of the load balancer. An empty value and `0.0.0.0` both count as unset.
                              type: string
                              maxLength: 512
                            port:
                              description: The port of the API server, which is 6443.
                              type: integer
                        loadBalancerConfig:
                          type: object
                          required:
                            - ipamType
                          description: The load balancer in front of the masters.
                          properties:
                            ipamType:
                              type: string
                              enum:
                                - dhcp
                                - pool
                                - ippool
                              description: "Where the load balancer's address comes from: DHCP or an IPPool. `ippool` is another spelling of `pool`. The address must be on the network of Harvester's hosts, because a host answers for it."
                            ipPoolRef:
                              description: "If `ipamType` is `pool`: the name of an existing IPPool on Harvester. Slipway never changes or deletes that pool."
                              type: string
                              maxLength: 253
                            ipPool:
                              description: "If `ipamType` is `pool` and `ipPoolRef` is unset: an IPPool that Slipway creates for this cluster and deletes with it."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                            listeners:
                              description: Ports that the load balancer forwards to the masters, in addition to 6443. Slipway applies later edits to the load balancer.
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
                                    message: the name api-server and TCP port 6443 belong to the built-in listener; choose another name or port
                                properties:
                                  name:
                                    type: string
                                    maxLength: 253
                                    description: The name of the listener.
                                  port:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the load balancer's address.
                                  protocol:
                                    type: string
                                    enum:
                                      - TCP
                                      - UDP
                                    description: The protocol of the listener.
                                  backendPort:
                                    type: integer
                                    minimum: 1
                                    maximum: 65535
                                    description: The port on the masters to which traffic is forwarded.
                            description:
                              description: The description that Harvester shows for the load balancer.
                              type: string
                        vmNetworkConfig:
                          description: Gives each VM a [static address](harvester.md#static-addresses) from a pool. Without it, VMs use DHCP. An edit applies to VMs that are created later.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        updateCloudProviderConfig:
                          description: Makes Slipway create a kubeconfig for Harvester's cloud provider and put it into the manifests in a ConfigMap. If all five fields are empty strings, the block counts as unset.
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
                              description: The namespace of the ConfigMap, on the hub, that holds the manifests.
                            manifestsConfigMapName:
                              type: string
                              maxLength: 253
                              description: The name of that ConfigMap.
                            manifestsConfigMapKey:
                              type: string
                              maxLength: 253
                              description: The key of the ConfigMap that holds the manifests, as YAML documents.
                            cloudConfigCredentialsSecretName:
                              type: string
                              maxLength: 253
                              description: The name of the Secret among the manifests that receives the kubeconfig. It is in the namespace `kube-system`. Slipway adds the Secret to the manifests if it is missing.
                            cloudConfigCredentialsSecretKey:
                              type: string
                              maxLength: 253
                              description: The key of that Secret under which the kubeconfig is stored.
            status:
              description: "Informational only: Slipway does not act on it."
              type: object
              properties:
                ready:
                  description: Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.
                  type: boolean
                initialization:
                  type: object
                  properties:
                    provisioned:
                      description: Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.
                      type: boolean
                failureReason:
                  description: The reason for a permanent failure. Slipway does not set it for a problem that may pass.
                  type: string
                failureMessage:
                  description: A description of the failure in `failureReason`.
                  type: string
                conditions:
                  description: The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).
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
                        maxLength: 316
                      status:
                        type: string
                      severity:
                        type: string
                        maxLength: 32
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        type: string
                        maxLength: 32768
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
    cluster.x-k8s.io/v1beta1: v1alpha1_v1beta1
    cluster.x-k8s.io/v1beta2: v1alpha1_v1beta1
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
  conversion:
    strategy: None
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
          description: A HarvesterMachineTemplate holds the settings of a VM on Harvester. ClusterClaims and Cluster API refer to it.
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
                      description: Labels and annotations that Cluster API copies to the objects that it creates from this template. A ClusterClaim does not use them.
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
                      description: The spec of a [HarvesterMachine](#harvestermachine). When a ClusterClaim uses the template, an `image` volume without an `imageName` gets the account's image. In a template, `providerID` is informational only.
                      properties:
                        cpu:
                          type: integer
                          description: The number of virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: The amount of memory, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                        networks:
                          maxItems: 32
                          type: array
                          description: The VM networks to attach. The VM gets one interface for each.
                          items:
                            type: string
                            maxLength: 512
                        networkConfig:
                          description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                          type: object
                          required:
                            - gateway
                            - address
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            address:
                              type: string
                              maxLength: 64
                              description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                        vmNetworkConfig:
                          description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        volumes:
                          maxItems: 64
                          type: array
                          description: The disks of the VM.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                              imageName:
                                description: "If `volumeType` is `image`: the display name or the name of the image."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                                type: integer
                                minimum: 0
                        firmware:
                          description: The firmware of the VM. The default is BIOS.
                          type: object
                          properties:
                            efi:
                              description: Boots the VM with UEFI.
                              type: boolean
                            secureBoot:
                              description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                              type: boolean
                        tpm:
                          description: An emulated Trusted Platform Module.
                          type: object
                          properties:
                            enabled:
                              description: Gives the VM the device.
                              type: boolean
                            persistent:
                              description: "If `enabled` is true: keeps the device's state when the VM restarts."
                              type: boolean
                        failureDomain:
                          description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                          description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                          description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
                          type: string
                          maxLength: 512
    - name: v1beta1
      served: true
      storage: false
      additionalPrinterColumns:
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A HarvesterMachineTemplate holds the settings of a VM on Harvester. ClusterClaims and Cluster API refer to it.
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
                      description: Labels and annotations that Cluster API copies to the objects that it creates from this template. A ClusterClaim does not use them.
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
                      description: The spec of a [HarvesterMachine](#harvestermachine). When a ClusterClaim uses the template, an `image` volume without an `imageName` gets the account's image. In a template, `providerID` is informational only.
                      properties:
                        cpu:
                          type: integer
                          description: The number of virtual CPUs.
                        memory:
                          type: string
                          maxLength: 64
                          description: The amount of memory, such as `8Gi`.
                        sshUser:
                          type: string
                          maxLength: 64
                          description: A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.
                        sshKeyPair:
                          type: string
                          maxLength: 512
                          description: The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.
                        networks:
                          maxItems: 32
                          type: array
                          description: The VM networks to attach. The VM gets one interface for each.
                          items:
                            type: string
                            maxLength: 512
                        networkConfig:
                          description: One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.
                          type: object
                          required:
                            - gateway
                            - address
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            address:
                              type: string
                              maxLength: 64
                              description: An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.
                        vmNetworkConfig:
                          description: Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.
                          type: object
                          required:
                            - gateway
                            - subnetMask
                          properties:
                            gateway:
                              type: string
                              maxLength: 64
                              description: The VM's default gateway.
                            dnsServers:
                              description: The VM's DNS servers.
                              maxItems: 16
                              type: array
                              items:
                                type: string
                                maxLength: 64
                            dnsSearch:
                              description: The VM's DNS search domains.
                              maxItems: 32
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            subnetMask:
                              type: string
                              maxLength: 64
                              description: The mask of the VM's subnet, such as `255.255.255.0`.
                            ipPoolRef:
                              description: The name of an existing IPPool on Harvester, from which each VM gets an address.
                              type: string
                              maxLength: 253
                            ipPoolRefs:
                              description: Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.
                              maxItems: 64
                              type: array
                              items:
                                type: string
                                maxLength: 253
                            ipPool:
                              description: "If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one."
                              type: object
                              required:
                                - vmNetwork
                                - subnet
                                - gateway
                              properties:
                                vmNetwork:
                                  type: string
                                  description: The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.
                                subnet:
                                  type: string
                                  description: The IPv4 subnet of the pool, in CIDR notation.
                                gateway:
                                  type: string
                                  description: The gateway of the subnet.
                                rangeStart:
                                  description: The first address that the pool may assign.
                                  type: string
                                rangeEnd:
                                  description: The last address that the pool may assign.
                                  type: string
                        volumes:
                          maxItems: 64
                          type: array
                          description: The disks of the VM.
                          items:
                            type: object
                            required:
                              - volumeType
                            properties:
                              volumeType:
                                type: string
                                maxLength: 32
                                description: "`image` for a disk that is made from an image, or `storageClass` for a blank disk."
                              imageName:
                                description: "If `volumeType` is `image`: the display name or the name of the image."
                                type: string
                                maxLength: 512
                              storageClass:
                                description: "If `volumeType` is `storageClass`: the storage class of the blank disk."
                                type: string
                                maxLength: 512
                              volumeSize:
                                description: The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.
                                x-kubernetes-int-or-string: true
                              bootOrder:
                                description: The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.
                                type: integer
                                minimum: 0
                        firmware:
                          description: The firmware of the VM. The default is BIOS.
                          type: object
                          properties:
                            efi:
                              description: Boots the VM with UEFI.
                              type: boolean
                            secureBoot:
                              description: Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.
                              type: boolean
                        tpm:
                          description: An emulated Trusted Platform Module.
                          type: object
                          properties:
                            enabled:
                              description: Gives the VM the device.
                              type: boolean
                            persistent:
                              description: "If `enabled` is true: keeps the device's state when the VM restarts."
                              type: boolean
                        failureDomain:
                          description: The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.
                          type: string
                          maxLength: 256
                        nodeAffinity:
                          description: Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.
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
                          description: The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.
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
                          description: "The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM."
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
  conversion:
    strategy: None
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
          description: An Infrastructure describes the platform of a cluster. It does not provision anything. The Infrastructure named `cluster` describes the hub itself.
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
                  description: The ConfigMap from which Slipway generates ConfigMap `openshift-config-managed/kube-cloud-config`.
                  type: object
                  properties:
                    name:
                      description: The name of a ConfigMap in the namespace `openshift-config`. If empty, there is no source ConfigMap.
                      type: string
                    key:
                      description: The key of that ConfigMap whose value becomes `cloud.conf`.
                      type: string
                platformSpec:
                  type: object
                  properties:
                    type:
                      description: The platform. On AWS it must be `AWS` or empty. On any other platform it is informational only, as are the blocks for the other platforms in `platformSpec`.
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
                          description: Custom endpoints of AWS services, each with a `name` and an https `url`. Slipway validates them, sorts them and copies them to status.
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
                  description: A name that identifies the cluster uniquely. It cannot be changed once it is set.
                  type: string
                  maxLength: 256
                platform:
                  description: The platform. This is the older form of `platformStatus.type`.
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
                      description: The platform. If it is empty, Slipway fills it in from `status.platform`. It cannot be changed once it is set. The blocks of platforms that this reference does not list are informational only.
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
                          description: The AWS region. If it is empty, Slipway fills it in from OpenShift's install config. It cannot be changed once it is set.
                          type: string
                          maxLength: 64
                        serviceEndpoints:
                          description: The endpoints that Slipway uses for the clusters that it builds in this region.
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
                          description: Tags, each with a `key` and a `value`. Slipway puts them on every resource that it creates on AWS.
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
                          description: The Azure cloud, which Slipway writes to the field `cloud` of the cloud config. An empty value means the public cloud.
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
                      description: The cluster's virtual addresses. Slipway keeps `apiServerInternalIP` and `ingressIP` consistent with the lists `apiServerInternalIPs` and `ingressIPs`. The other fields are informational only.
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
                      description: The cluster's virtual addresses. Slipway keeps `apiServerInternalIP` and `ingressIP` consistent with the lists `apiServerInternalIPs` and `ingressIPs`. The other fields are informational only.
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
                      description: The cluster's virtual addresses. Slipway keeps `apiServerInternalIP` and `ingressIP` consistent with the lists `apiServerInternalIPs` and `ingressIPs`. The other fields are informational only.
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
                      description: The cluster's virtual addresses. Slipway keeps `apiServerInternalIP` and `ingressIP` consistent with the lists `apiServerInternalIPs` and `ingressIPs`. The other fields are informational only.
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
                      description: The cluster's virtual addresses. Slipway keeps `apiServerInternalIP` and `ingressIP` consistent with the lists `apiServerInternalIPs` and `ingressIPs`. The other fields are informational only.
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
                  description: The URL at which users reach the API server. Informational only.
                  type: string
                apiServerInternalURI:
                  description: The URL at which nodes reach the API server. Informational only.
                  type: string
                etcdDiscoveryDomain:
                  description: "Informational only: Slipway does not act on it."
                  type: string
                cpuPartitioning:
                  description: "Informational only: Slipway does not act on it."
                  type: string
                controlPlaneTopology:
                  default: HighlyAvailable
                  description: Whether the cluster has several masters (`HighlyAvailable`), one master (`SingleReplica`) or a control plane that is hosted elsewhere (`External`).
                  type: string
                  enum:
                    - HighlyAvailable
                    - SingleReplica
                    - External
                infrastructureTopology:
                  default: HighlyAvailable
                  description: Whether the cluster has several workers (`HighlyAvailable`) or one (`SingleReplica`).
                  type: string
                  enum:
                    - HighlyAvailable
                    - SingleReplica
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A Peering gives one Cluster, the consumer, a credential for another, the provider, and requests slices of the provider's resources.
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
                  description: The name of the Cluster that borrows resources.
                provider:
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      message: 'must be the name of an object: lower-case letters, digits, "-" and "."'
                  description: The name of the Cluster that lends resources.
                slices:
                  description: The slices to request from the provider. Removing a slice from this list deletes its workloads.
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
                        description: The resources to request. For a resource that is not listed, the default of the class applies.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      class:
                        description: One of the provider's slice classes. Defaults to `default`.
                        type: string
                        maxLength: 63
                keyType:
                  description: The type of key that the consumer uses for this Peering. Defaults to the type of the consumer's first key.
                  type: string
                  enum:
                    - Ed25519
                    - ECDSA
                    - RSA
                certificateLifetimeSeconds:
                  description: How long a certificate is valid. The provider's signer may impose a shorter lifetime. Defaults to one week.
                  type: integer
                  minimum: 600
                  maximum: 31536000
                apiServer:
                  description: The address at which consumers reach the provider's API server. Defaults to the address that the hub uses.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches(r'^(https:\/\/)?[^\s@/]+(:[0-9]+)?(\/[^\s@/]+)*\/?$')
                      message: must be an address, such as https://api.example:6443
                caData:
                  description: The CA certificate for `apiServer`, as base64-encoded PEM.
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
                  description: How long the deletion of this Peering waits for a cluster that does not answer. After that, Slipway leaves that cluster's side behind and says so in an Event.
                  type: integer
                  minimum: 0
                  maximum: 604800
            status:
              type: object
              properties:
                consumer:
                  description: The consumer's Liqo cluster ID, and who handles its Liqo objects.
                  type: object
                  required:
                    - clusterID
                    - answeredBy
                  properties:
                    clusterID:
                      type: string
                      description: The cluster's Liqo cluster ID.
                    answeredBy:
                      type: string
                      enum:
                        - Slipway
                        - Liqo
                      description: Whether Slipway or Liqo handles the Tenants, Identities, ResourceSlices and Renews in the cluster.
                    liqoVersion:
                      description: "If the cluster runs Liqo: its version, unless the image of Liqo's controller manager is not tagged with one."
                      type: string
                provider:
                  description: The provider's Liqo cluster ID, and who handles its Liqo objects. It has the same fields as `status.consumer`.
                  type: object
                  required:
                    - clusterID
                    - answeredBy
                  properties:
                    clusterID:
                      type: string
                      description: The cluster's Liqo cluster ID.
                    answeredBy:
                      type: string
                      enum:
                        - Slipway
                        - Liqo
                      description: Whether Slipway or Liqo handles the Tenants, Identities, ResourceSlices and Renews in the cluster.
                    liqoVersion:
                      description: "If the cluster runs Liqo: its version, unless the image of Liqo's controller manager is not tagged with one."
                      type: string
                keyFingerprint:
                  description: The fingerprint of the consumer's key, in the form that a provider's `trustedKeys` takes.
                  type: string
                kubeconfigSecret:
                  description: The Secret on the consumer that holds the control-plane kubeconfig, as `namespace/name`.
                  type: string
                expiresAt:
                  description: When the certificate in that kubeconfig expires.
                  type: string
                  format: date-time
                slices:
                  description: The state of each slice in `spec.slices`.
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
                        description: The name of the slice.
                      ready:
                        type: boolean
                        description: Whether the slice has a grant, and the provider admits a Pod with the slice's credential.
                      resources:
                        description: The resources that the provider granted.
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                      namespace:
                        description: The namespace on the provider in which the slice's workloads run.
                        type: string
                      kubeconfigSecret:
                        description: The Secret on the consumer that holds the slice's kubeconfig, as `namespace/name`.
                        type: string
                      message:
                        type: string
                        description: The state of the slice, in words.
                observedMembers:
                  description: Digests of the objects that the workflow last saw in the two clusters. The watcher wakes the workflow when the objects no longer match them.
                  type: object
                  additionalProperties:
                    type: string
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A Tenant lives on a provider. It holds a consumer's proof that it has its key, and the credential that the provider issues in return.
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
                  description: With `KeysExchange`, the consumer must prove that it has its key. With `TolerateNoHandshake`, nothing is verified, and an administrator must give the consumer a credential.
                  type: string
                  enum:
                    - KeysExchange
                    - TolerateNoHandshake
                publicKey:
                  description: The consumer's public key, as PEM or as the 32 bytes of an Ed25519 key.
                  type: string
                  format: byte
                csr:
                  description: The consumer's certificate signing request.
                  type: string
                  format: byte
                signature:
                  description: The consumer's signature of the provider's nonce.
                  type: string
                  format: byte
                proxyURL:
                  description: A proxy URL that the provider puts into the consumer's credentials.
                  type: string
                tenantCondition:
                  default: Active
                  description: The provider's decision about this consumer. `Cordoned` refuses new pods and new grants. `Drained` removes all of the consumer's rights and deletes its slices.
                  type: string
                  enum:
                    - Active
                    - Cordoned
                    - Drained
            status:
              type: object
              properties:
                tenantNamespace:
                  description: The namespace on the provider in which the consumer may write.
                  type: string
                authParams:
                  description: The credential that the provider issued. It has the same fields as an Identity's `spec.authParams`.
                  type: object
                  properties:
                    ca:
                      description: The CA of the provider's API server. If unset, the system's certificate authorities are used.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate that the provider signed.
                      type: string
                      format: byte
                    apiServer:
                      description: The address of the provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy through which to reach that API server.
                      type: string
                    awsConfig:
                      description: "If the provider is an EKS cluster: an IAM access key, which replaces the certificate."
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
                  description: The fingerprint of the consumer's key that the provider accepted. The provider accepts no other key for this Tenant.
                  type: string
                expiresAt:
                  description: When the certificate expires.
                  type: string
                  format: date-time
                renewsAt:
                  description: When the provider renews the certificate.
                  type: string
                  format: date-time
                conditions:
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: An Identity lives on a consumer. It holds a credential for a provider, from which Slipway writes a kubeconfig.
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
                  description: Whether the credential is for the consumer's control plane or for one ResourceSlice.
                  type: string
                  enum:
                    - ControlPlane
                    - ResourceSlice
                authParams:
                  description: The credential that the provider issued.
                  type: object
                  properties:
                    ca:
                      description: The CA of the provider's API server. If unset, the system's certificate authorities are used.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate that the provider signed.
                      type: string
                      format: byte
                    apiServer:
                      description: The address of the provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy through which to reach that API server.
                      type: string
                    awsConfig:
                      description: "If the provider is an EKS cluster: an IAM access key, which replaces the certificate."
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
                  description: The Secret, in the same namespace, that holds the kubeconfig.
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
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A ResourceSlice requests some of a provider's resources. It is created on the consumer and copied to the provider.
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
                  description: The consumer's cluster ID. Slipway fills it in if it is unset.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                providerClusterID:
                  description: The provider's cluster ID. Slipway fills it in if it is unset.
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                resources:
                  description: The requested resources. For a resource that is not listed, the default of the class applies.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                class:
                  description: One of the provider's slice classes. Defaults to `default`.
                  type: string
                csr:
                  description: The certificate signing request for the slice's credential. Slipway fills it in if it is unset.
                  type: string
                  format: byte
            status:
              type: object
              properties:
                conditions:
                  description: The conditions Authentication and Resources. Each is either `Accepted` or `Denied`.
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
                  description: The resources that the provider granted.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                authParams:
                  description: The credential that the provider issued. It has the same fields as an Identity's `spec.authParams`.
                  type: object
                  properties:
                    ca:
                      description: The CA of the provider's API server. If unset, the system's certificate authorities are used.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate that the provider signed.
                      type: string
                      format: byte
                    apiServer:
                      description: The address of the provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy through which to reach that API server.
                      type: string
                    awsConfig:
                      description: "If the provider is an EKS cluster: an IAM access key, which replaces the certificate."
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
                  description: The storage classes that the provider offers.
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
                  description: The ingress classes that the provider offers.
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
                  description: The load balancer classes that the provider offers.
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
                  description: Labels that describe the provider. Informational only.
                  type: object
                  additionalProperties:
                    type: string
                nodeSelector:
                  description: The node selector that the slice's pods must have on the provider.
                  type: object
                  additionalProperties:
                    type: string
                namespace:
                  description: The namespace on the provider in which the slice's workloads run.
                  type: string
                notice:
                  description: Describes the last occasion on which someone else wrote to this status and the provider corrected it.
                  type: string
                renewsAt:
                  description: When the provider renews the certificate.
                  type: string
                  format: date-time
                phase:
                  description: The state of the slice's lifecycle.
                  type: string
                  enum:
                    - Progressing
                    - Deleting
                    - Ready
                    - NotReady
                    - Paused
                    - Stalled
                reason:
                  description: The reason for the phase, as one CamelCase word.
                  type: string
                message:
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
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
  conversion:
    strategy: None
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
          description: A Renew fetches a newer credential from a provider. It is created on the consumer and copied to the provider.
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
                  description: Informational only. The provider uses the key that it accepted for the Tenant.
                  type: string
                  format: byte
                csr:
                  description: A certificate signing request, which asks for a new certificate at once. If unset, the Renew returns the provider's current credential.
                  type: string
                  format: byte
                identityType:
                  description: "The type of the identity to renew: `ControlPlane` or `ResourceSlice`."
                  type: string
                resourceSliceRef:
                  description: "If `identityType` is `ResourceSlice`: the slice whose credential is renewed."
                  type: object
                  properties:
                    name:
                      default: ""
                      type: string
            status:
              type: object
              properties:
                authParams:
                  description: The credential that the provider issued. It has the same fields as an Identity's `spec.authParams`.
                  type: object
                  properties:
                    ca:
                      description: The CA of the provider's API server. If unset, the system's certificate authorities are used.
                      type: string
                      format: byte
                    signedCRT:
                      description: The client certificate that the provider signed.
                      type: string
                      format: byte
                    apiServer:
                      description: The address of the provider's API server.
                      type: string
                    proxyURL:
                      description: An HTTP CONNECT proxy through which to reach that API server.
                      type: string
                    awsConfig:
                      description: "If the provider is an EKS cluster: an IAM access key, which replaces the certificate."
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
                  description: The conditions Ready, Reconciling and Stalled.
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
                  description: What Slipway is doing, or what is wrong and how to fix it.
                  type: string
                observedGeneration:
                  description: The `metadata.generation` that this status describes.
                  type: integer
                observedInputs:
                  description: A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.
                  type: string
                workflowId:
                  description: The id of the Temporal workflow that manages this object.
                  type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machinesets.scaling.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: scaling.slipway.dev
  scope: Namespaced
  names:
    kind: MachineSet
    listKind: MachineSetList
    plural: machinesets
    singular: machineset
  conversion:
    strategy: None
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
      additionalPrinterColumns:
        - name: Min
          jsonPath: .spec.minReplicas
          type: integer
        - name: Max
          jsonPath: .spec.maxReplicas
          type: integer
        - name: Desired
          jsonPath: .spec.replicas
          type: integer
        - name: Current
          jsonPath: .status.replicas
          type: integer
        - name: Held
          jsonPath: .spec.held
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A MachineSet is one zone of an autoscaled pool, and one of cluster-autoscaler's node groups. Slipway creates it.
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
                - replicas
                - minReplicas
                - maxReplicas
                - held
                - pool
                - clusterUID
                - selector
              x-kubernetes-validations:
                - rule: self.replicas >= self.minReplicas && self.replicas <= self.maxReplicas
                  message: replicas must be between minReplicas and maxReplicas; to change these, change the pool's autoscale with an update claim
                - rule: "!oldSelf.held || self.replicas >= oldSelf.replicas || self.maxReplicas < oldSelf.replicas"
                  message: replicas cannot be lowered while Slipway upgrades or replaces machines of this cluster; try again when that is done
              properties:
                replicas:
                  type: integer
                  minimum: 0
                  maximum: 500
                  description: How many machines the group is to have. The autoscaler sets it through the `scale` subresource.
                minReplicas:
                  type: integer
                  minimum: 0
                  maximum: 500
                  description: This group's share of the pool's `autoscale.min`.
                maxReplicas:
                  type: integer
                  minimum: 0
                  maximum: 500
                  description: This group's share of the pool's `autoscale.max`.
                held:
                  type: boolean
                  description: Whether Slipway is upgrading or replacing machines of the cluster. `replicas` cannot be lowered meanwhile.
                pool:
                  type: string
                  description: The name of the pool.
                zone:
                  description: The zone of the machines, if the platform has zones.
                  type: string
                clusterUID:
                  type: string
                  description: The UID of the ProvisionedCluster. A MachineSet from a backup has an older one, and Slipway does not trust its count.
                selector:
                  type: object
                  required:
                    - matchLabels
                  description: Selects the group's Machines.
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
            status:
              type: object
              required:
                - replicas
              properties:
                replicas:
                  type: integer
                  description: How many Machines the group has.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machines.scaling.slipway.dev
  labels:
    app.kubernetes.io/managed-by: slipway
    slipway.dev/own: "true"
spec:
  group: scaling.slipway.dev
  scope: Namespaced
  names:
    kind: Machine
    listKind: MachineList
    plural: machines
    singular: machine
  conversion:
    strategy: None
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Node
          jsonPath: .status.nodeRef.name
          type: string
        - name: ProviderID
          jsonPath: .spec.providerID
          type: string
          priority: 1
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          description: A Machine shows cluster-autoscaler one machine of an autoscaled pool. Slipway creates it, and deleting it removes no machine.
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
                providerID:
                  description: The provider ID of the machine's Node, once the machine has been launched.
                  type: string
            status:
              type: object
              properties:
                nodeRef:
                  description: The machine's Node, once it has joined.
                  type: object
                  required:
                    - kind
                    - name
                  properties:
                    kind:
                      type: string
                    name:
                      type: string
