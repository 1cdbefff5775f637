# A CloudAccount for real AWS, with three settings added to the one from:
#   slipway account init aws -n team-a --name aws-production --to aws-production
# That command also prints how to create the instance profiles and Secrets that are named here.
# Its charts have not been run with Slipway.
# Only the namespace team-a may use it, so applying it to a sandbox affects no other namespace.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: aws-production
spec:
  provider: AWS
  allowedNamespaces: [team-a]
  credentialsSecretRef:
    name: aws-production
  images:
    - version: v1.34.3
      name: capa-ami-ubuntu-24.04-v1.34.3-*
      owner: self
  externalCloudProvider: true
  addons:
    - name: network-plugin
      targetNamespace: kube-system
      source:
        helm:
          repo: https://helm.cilium.io
          chart: cilium
          version: 1.19.6
          releaseName: cilium
          values:
            ipam:
              operator:
                clusterPoolIPv4PodCIDRList: ['${slipway.podCIDR}']
            # The chart makes Hubble's certificates while it is rendered, and nothing would renew them.
            hubble: { enabled: false }
    - name: cloud-controller
      targetNamespace: kube-system
      source:
        helm:
          repo: https://kubernetes.github.io/cloud-provider-aws
          chart: aws-cloud-controller-manager
          version: 0.0.8
          releaseName: aws-cloud-controller-manager
          values:
            # Only a Pod on the host's network can get the instance's credentials.
            hostNetworking: true
            # It must run before the nodes are Ready.
            tolerations: [{ operator: Exists }]
            # The minor version of the oldest entry in spec.images.
            image: { tag: v1.34.0 }
            args:
              - --cloud-provider=aws
              - --cluster-name=${slipway.clusterID}
              - --configure-cloud-routes=false
    # The manifest of Secret kube-system/aws-secret, from which the driver reads its access key.
    - name: storage-key
      secretRef: { name: aws-production-storage-key, key: manifest.yaml }
    - name: storage-driver
      targetNamespace: kube-system
      source:
        helm:
          repo: https://kubernetes-sigs.github.io/aws-ebs-csi-driver
          chart: aws-ebs-csi-driver
          version: 2.59.0
          releaseName: aws-ebs-csi-driver
          values:
            controller:
              region: ${slipway.region}
              k8sTagClusterId: ${slipway.clusterID}
              # The driver's policy reaches only the volumes that have this tag.
              extraVolumeTags:
                slipway.dev/cluster: ${slipway.namespace}/${slipway.clusterName}
    - name: storage-class
      manifest: |
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: gp3
          annotations:
            storageclass.kubernetes.io/is-default-class: "true"
        provisioner: ebs.csi.aws.com
        volumeBindingMode: WaitForFirstConsumer
        allowVolumeExpansion: true
        parameters:
          type: gp3
          encrypted: "true"
  registration:
    labels: { environment: prod }
  allowedClusterLabels:
    - key: team
  aws:
    instanceProfiles:
      master: slipway-aws-production-master
      worker: slipway-aws-production-worker
    # Put the public addresses of your hub and your people here.
    allowedCIDRs: [198.51.100.0/24]
