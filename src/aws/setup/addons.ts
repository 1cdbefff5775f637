// The add-ons with which a cluster on AWS can run Pods and use volumes.
import type { AccountAddon } from '../../api/addon.ts';
import type { JsonObject } from '../../common/json.ts';
import { minorOf, oldestOf } from '../../common/versions.ts';
import { toYaml } from '../../kube/yaml.ts';
import { tagKeys } from '../tag-keys.ts';
import { storageKeyOf, type AwsSetup } from './setup.ts';

const STORAGE_CLASS = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'gp3', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: 'ebs.csi.aws.com',
  volumeBindingMode: 'WaitForFirstConsumer',
  allowVolumeExpansion: true,
  parameters: { type: 'gp3', encrypted: 'true' },
};

/** Each release has the name of its chart, as in the chart's own instructions. */
const chartAddon = (
  name: string,
  [repo, chart, version]: [repo: string, chart: string, version: string],
  values: JsonObject,
): AccountAddon => ({
  name,
  targetNamespace: 'kube-system',
  source: { helm: { repo, chart, version, releaseName: chart, values } },
});

export const addonsFor = (setup: AwsSetup): AccountAddon[] => [
  chartAddon('network-plugin', ['https://helm.cilium.io', 'cilium', '1.19.6'], {
    ipam: { operator: { clusterPoolIPv4PodCIDRList: ['${slipway.podCIDR}'] } },
    // The chart makes Hubble's certificates while it is rendered. They would be kept, and so expire.
    hubble: { enabled: false },
  }),
  chartAddon(
    'cloud-controller',
    ['https://kubernetes.github.io/cloud-provider-aws', 'aws-cloud-controller-manager', '0.0.8'],
    {
      hostNetworking: true,
      // With the chart's tolerations it waits for the network plugin, which may need the node addresses that it sets.
      tolerations: [{ operator: 'Exists' }],
      // A cloud controller may be older than its cluster, but not newer.
      image: { tag: `v1.${minorOf(oldestOf(setup.versions) ?? '')}.0` },
      args: [
        '--cloud-provider=aws',
        '--cluster-name=${slipway.clusterID}',
        '--configure-cloud-routes=false',
      ],
    },
  ),
  { name: 'storage-key', secretRef: storageKeyOf(setup) },
  chartAddon(
    'storage-driver',
    ['https://kubernetes-sigs.github.io/aws-ebs-csi-driver', 'aws-ebs-csi-driver', '2.59.0'],
    {
      controller: {
        region: '${slipway.region}',
        k8sTagClusterId: '${slipway.clusterID}',
        extraVolumeTags: { [tagKeys.cluster]: '${slipway.namespace}/${slipway.clusterName}' },
      },
    },
  ),
  { name: 'storage-class', manifest: toYaml(STORAGE_CLASS) },
];
