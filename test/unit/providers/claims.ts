// Claims on each platform, and a hub that holds what they need.
import { cloudAccounts } from '../../../src/api/cloud-account.ts';

export const NAMESPACE = 'team';

const IMAGES = [
  { version: 'v1.33.4', name: 'node-1.33' },
  { version: 'v1.34.3', name: 'node-1.34' },
];

const SETTINGS = {
  AWS: {
    images: [{ version: 'v1.33.4', id: 'ami-0eu', region: 'eu-west-1' }, ...IMAGES],
    aws: { network: { podCIDR: '100.64.0.0/16' } },
  },
  vSphere: {
    vsphere: { server: 'vcenter.example', datacenter: 'dc', datastore: 'ds', resourcePool: 'rp' },
  },
  Harvester: {
    harvester: { clusterTemplate: 'shared', masterTemplate: 'shared', workerTemplate: 'shared' },
  },
};

/** An object as the hub returns it. */
export const stored = (kind, metadata, fields = {}) => ({
  kind,
  metadata: { uid: `uid-${metadata.name}`, generation: 1, resourceVersion: '1', ...metadata },
  ...fields,
});

export const accountOn = (provider, more = {}, name = provider.toLowerCase()) =>
  stored(
    'CloudAccount',
    { name },
    cloudAccounts.schema.parse({
      spec: {
        provider,
        allowedNamespaces: [NAMESPACE],
        credentialsSecretRef: { name: 'login' },
        images: IMAGES,
        ...SETTINGS[provider],
        ...more,
      },
    }),
  );

export const machineTemplate = (metadata, more = {}) => {
  const spec = {
    cpu: 2,
    memory: '4Gi',
    sshUser: '',
    sshKeyPair: 'key',
    networks: ['vlan1'],
    volumes: [{ volumeType: 'image' }],
    ...more,
  };
  return stored('HarvesterMachineTemplate', metadata, { spec: { template: { spec } } });
};

export const clusterTemplate = (metadata, more = {}) => {
  const spec = {
    identitySecret: { namespace: 'slipway-system', name: 'identity' },
    targetNamespace: 'guests',
    loadBalancerConfig: { ipamType: 'dhcp' },
    ...more,
  };
  return stored('HarvesterClusterTemplate', metadata, { spec: { template: { spec } } });
};

export const SHARED = { namespace: 'slipway-system', name: 'shared' };

/** An account on each platform, their Secrets, and the templates for Harvester. */
export const hubObjects = () => [
  ...Object.keys(SETTINGS).map((provider) => accountOn(provider)),
  stored('Secret', { namespace: 'slipway-system', name: 'login' }),
  stored('Secret', { namespace: 'slipway-system', name: 'identity' }),
  clusterTemplate(SHARED),
  machineTemplate(SHARED),
  machineTemplate(
    { namespace: NAMESPACE, name: 'large' },
    {
      cpu: 8,
      providerID: 'harvester://left-over',
      volumes: [
        { volumeType: 'storageClass', storageClass: 'fast', volumeSize: '10Gi' },
        { volumeType: 'image', imageName: 'ours' },
      ],
    },
  ),
];

export function readerOf(objects) {
  const list = async ({ kind }, { namespace } = {}) =>
    objects.filter(
      (object) => object.kind === kind && (!namespace || object.metadata.namespace === namespace),
    );
  const get = async (resource, key) =>
    (await list(resource, key)).find(({ metadata }) => metadata.name === key.name);
  return { get, list };
}

export const claimOn = (provider, more = {}) => ({
  metadata: { namespace: NAMESPACE, name: 'dev' },
  spec: { clusterName: 'dev', version: 'v1.33.4', provider, masterNum: 3, workerNum: 1, ...more },
});

export const CLAIMS = {
  'AWS with defaults': claimOn('AWS'),
  'AWS with every field, and the block of another platform': claimOn('AWS', {
    providerAwsSpec: {
      region: 'eu-west-1',
      sshKey: 'key',
      masterType: 'm5.large',
      workerType: '',
      masterDiskSize: 50,
      workerDiskSize: 80,
    },
    providerVsphereSpec: { vmPassword: 'not-to-be-copied' },
  }),
  'vSphere with defaults': claimOn('vSphere', {
    providerVsphereSpec: { vcenterKcpIp: '192.0.2.10' },
  }),
  'vSphere with every field': claimOn('vSphere', {
    providerVsphereSpec: {
      podCidr: '10.8.0.0/16',
      vcenterIp: 'vcenter.example',
      vcenterThumbprint: 'ab'.repeat(20),
      vcenterKcpIp: '192.0.2.10',
      vcenterDataCenter: 'east',
      vcenterDataStore: '',
      vcenterResourcePool: 'pool',
      vcenterFolder: 'team',
      vcenterNetwork: 'net',
      vcenterTemplate: 'ours',
      vcenterCpuNum: 4,
      vcenterMemSize: 8192,
      vcenterDiskSize: 40,
      vmPassword: 'not-to-be-copied',
    },
  }),
  'Harvester with defaults': claimOn('Harvester'),
  'Harvester with its own template for workers': claimOn('Harvester', {
    providerHarvesterSpec: { workerTemplate: 'large' },
  }),
};

export const clusterOf = (name, spec, namespace = NAMESPACE) =>
  stored('ProvisionedCluster', { namespace, name }, { spec: { claim: { name }, ...spec } });

/** The usual objects, with `changed` added or in place of those with the same kind and name. */
export function hubWith(...changed) {
  const idOf = ({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`;
  const byId = new Map([...hubObjects(), ...changed].map((object) => [idOf(object), object]));
  return readerOf([...byId.values()]);
}
