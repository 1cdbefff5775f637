// Each rule of a schema is written twice: in CEL for the hub, and as a function for `slipway validate`.
// A unit test and an end-to-end test hold the two to the same samples.
import { applications } from '../../src/api/application.ts';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusters } from '../../src/api/cluster.ts';
import { distributions } from '../../src/api/distribution.ts';
import { harvesterClusters } from '../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../src/api/harvester-machine.ts';
import { repositories } from '../../src/api/repository.ts';
import { merged } from '../../src/common/json.ts';

const manifestOf =
  ({ apiVersion, kind }, base) =>
  (spec) => ({ apiVersion, kind, metadata: { name: 'sample' }, spec: merged(base, spec) });
const claim = manifestOf(clusterClaims, {
  clusterName: 'dev',
  version: 'v1.34.3',
  provider: 'AWS',
  masterNum: 1,
  workerNum: 1,
});
const cluster = manifestOf(clusters, {});
const distribution = manifestOf(distributions, {
  resource: { apiVersion: 'v1', kind: 'ConfigMap' },
  targets: {},
});
const application = manifestOf(applications, {
  environment: 'dev',
  regions: ['east'],
  template: { apiVersion: 'apps/v1', kind: 'Deployment' },
});
const chartAddon = (source) => ({
  name: 'cni',
  source: { git: { url: 'https://git.example.invalid/cni.git' }, ...source },
});

const account = manifestOf(cloudAccounts, {
  provider: 'AWS',
  images: [{ version: 'v1.34.3', id: 'ami-1' }],
});

const repository = manifestOf(repositories, { url: 'https://git.example.com/platform' });

const harvesterCluster = manifestOf(harvesterClusters, {
  identitySecret: { namespace: 'default', name: 'harvester' },
  targetNamespace: 'vms',
  loadBalancerConfig: { ipamType: 'dhcp' },
});
const harvesterMachine = manifestOf(harvesterMachines, {
  cpu: 2,
  memory: '4Gi',
  sshUser: 'ubuntu',
  sshKeyPair: 'default/operators',
  networks: ['default/vlan1'],
  volumes: [{ volumeType: 'image', imageName: 'default/ubuntu', volumeSize: '20Gi' }],
});

const POOLED = { ipPoolRef: 'machines', gateway: '192.0.2.1', subnetMask: '255.255.255.0' };
const FIXED = { address: '192.0.2.40', gateway: '192.0.2.1' };
const INLINE_POOL = { vmNetwork: 'vlan1', subnet: '192.0.2.0/24', gateway: '192.0.2.1' };

/** Manifests that break one rule each, with a part of the message that refuses them. */
export const INVALID_MANIFESTS = [
  [claim({ masterNum: 2 }), 'cannot be an even number'],
  [claim({ workerNum: 0 }), 'workerNum'],
  [claim({ workerNum: 501 }), '500'],
  [claim({ version: '1.34' }), 'such as v1.34.3'],
  [claim({ version: 'v1x2y3junk' }), 'such as v1.34.3'],
  [claim({ clusterName: 'Dev' }), 'lower-case'],
  [claim({ clusterName: 'a'.repeat(48) }), '47'],
  [claim({ providerAwsSpec: { region: 'us-east-1a' } }), 'must be an AWS region'],
  [claim({ clusterLabels: { 'slipway.dev/platform': 'AWS' } }), 'reserved for Slipway'],
  [claim({ clusterLabels: { 'cost centre': 'a' } }), 'the key of a label'],
  [claim({ clusterLabels: { [`${'a'.repeat(254)}/env`]: 'a' } }), 'the key of a label'],
  [claim({ clusterLabels: { env: 'a b' } }), 'the value of a label'],
  [account({ allowedClusterLabels: [{ key: 'slipway.dev/environment' }] }), 'reserved for Slipway'],
  [claim({ masterNumber: 3 }), 'masterNumber'],
  [cluster({ apiServer: 'http://plain.example' }), 'must be a URL'],
  [cluster({ certData: 'YQ==' }), 'go together'],
  [repository({ url: 'https://ci:secret@git.example.com' }), 'without a user or a password'],
  [repository({ url: 'ssh://git.example.com' }), 'must be a URL'],
  [repository({ url: 'https://git.example.com/platform/*' }), 'no query and no wildcard'],
  [repository({ caBundle: 'LS0tLS1CRUdJTg==' }), 'not in base64'],
  [cluster({ token: 'YQ==', secretRef: { name: 'edge' } }), 'not both'],
  [cluster({ token: 'not base64' }), 'token'],
  [cluster({ allowedNamespaces: ['team-*'] }), 'or "*" for all'],
  [
    distribution({ targets: { includedClusters: { list: [{ name: 'member-*' }] } } }),
    'must be the name of an object',
  ],
  [distribution({ resource: { kind: '' } }), 'kind'],
  [distribution({ rollout: { stages: [{ name: 'a' }, { name: 'b' }] } }), 'put it last'],
  [
    distribution({ rollout: { stages: [{ name: 'a', clusters: {} }, { name: 'a' }] } }),
    'the same name',
  ],
  [
    distribution({ rollout: { stages: [{ name: 'a', maxConcurrent: 0 }] } }),
    'a whole number from 1',
  ],
  [distribution({ rollout: { maxFailures: '2' } }), 'without quotes'],
  [distribution({ overrides: [{ clusters: {} }] }), 'exactly one of patch and jsonPatch'],
  [
    distribution({
      overrides: [{ clusters: { matchExpressions: [{ key: 'a', operator: 'In' }] }, patch: {} }],
    }),
    'need values',
  ],
  [application({ replicas: -1 }), 'replicas'],
  [application({ environment: 'pre' }), 'staging'],
  [application({ traits: [{ kind: 'service' }, { kind: 'service' }] }), 'the same kind'],
  [application({ tolerations: [{ effect: 'NoSchedule' }] }), 'matches nothing'],
  [application({ placement: { weights: [] } }), 'DivideByWeight'],
  [account({ images: [{ version: 'v1.33.4' }] }), 'exactly one of id and name'],
  [account({ addons: [{ name: 'cni' }] }), 'exactly one of manifest, secretRef and source'],
  [account({ addons: [{ ...chartAddon(), manifest: '' }] }), 'exactly one of manifest'],
  [account({ addons: [chartAddon({ intervalSeconds: 60 })] }), 'remove source.intervalSeconds'],
  [account({ addons: [chartAddon({ helm: { test: true } })] }), 'remove source.helm.test'],
  [account({ addons: [chartAddon({ helm: { timeoutSeconds: 1501 } })] }), '1500 seconds at most'],
  [account({ addons: [chartAddon(), chartAddon()] }), 'a name that no other add-on has'],
  [account({ aws: { allowedCIDRs: ['10.0.0.1/16'] } }), 'starts at its first address'],
  [account({ aws: { network: { cidr: '10.0.0.0/26' } } }), 'between /16 and /23'],
  [
    account({
      aws: { network: { existingVPC: { id: 'vpc-1', privateSubnetIDs: ['subnet-1'] } } },
    }),
    'publicSubnetIDs',
  ],
  [account({ aws: { network: { balancerScheme: 'internal' } } }), 'set existingVPC'],
  [
    account({ provider: 'vSphere', images: undefined }),
    'needs vsphere.server and credentialsSecretRef',
  ],
  [account({ provider: 'Harvester' }), 'only AWS has image ids'],
  [account({ images: undefined }), 'at least one entry in images'],
  [account({ vsphere: { server: 'https://vcenter.example/sdk' } }), 'must be a host name'],
  [account({ vsphere: { server: 'vcenter.example', thumbprint: 'AB:CD' } }), 'SHA-256 or SHA-1'],
  [harvesterCluster({ identitySecret: { name: '' } }), 'needs a namespace and a name'],
  [harvesterCluster({ targetNamespace: '' }), 'the name of a namespace'],
  [harvesterCluster({ loadBalancerConfig: { ipamType: 'pool' } }), 'ipPoolRef or ipPool'],
  [
    harvesterCluster({
      loadBalancerConfig: {
        listeners: [{ name: 'api-server', port: 80, backendPort: 80, protocol: 'TCP' }],
      },
    }),
    'built-in listener',
  ],
  [harvesterCluster({ vmNetworkConfig: { ...POOLED, ipPoolRef: '' } }), 'ipPoolRefs or ipPool'],
  [harvesterCluster({ vmNetworkConfig: { ...POOLED, subnetMask: '255.0.255.0' } }), 'a mask'],
  [harvesterCluster({ vmNetworkConfig: { ...POOLED, gateway: 'router' } }), 'an IPv4 address'],
  [harvesterCluster({ vmNetworkConfig: { ...POOLED, dnsServers: ['dns'] } }), 'IP addresses'],
  [harvesterCluster({ vmNetworkConfig: { ...POOLED, dnsSearch: ['a\nb'] } }), 'domain names'],
  [harvesterMachine({ vmNetworkConfig: { ...POOLED, ipPool: INLINE_POOL } }), 'have an ipPool'],
  [harvesterMachine({ vmNetworkConfig: POOLED, networkConfig: FIXED }), 'not both'],
  [harvesterMachine({ networkConfig: { ...FIXED, address: '192.0.2' } }), 'a prefix length'],
  [harvesterMachine({ firmware: { secureBoot: true } }), 'needs firmware.efi'],
  [harvesterMachine({ cpu: 0 }), 'cpu must be 1 or more'],
  [harvesterMachine({ memory: '4GB' }), 'such as 8Gi'],
  [harvesterMachine({ memory: '4096' }), 'with its unit'],
  [harvesterMachine({ sshKeyPair: '' }), 'must not be empty'],
  [
    harvesterMachine({ volumes: [{ volumeType: 'storageClass', storageClass: 'fast' }] }),
    'and a volumeSize',
  ],
  [
    harvesterMachine({
      volumes: [1, 1].map((bootOrder) => ({ volumeType: 'image', imageName: 'a', bootOrder })),
    }),
    'same bootOrder',
  ],
  [account({ machines: { files: [{ path: 'relative', content: '' }] } }), 'absolute path'],
];

export const MINIMAL_MANIFESTS = [
  claim({ providerAwsSpec: { region: 'us-gov-west-1', masterType: '' } }),
  cluster({}),
  distribution({}),
  application({}),
  account({}),
  repository({}),
  harvesterCluster({}),
  harvesterMachine({}),
  harvesterMachine({ networkConfig: { ...FIXED, address: '192.0.2.40/24' } }),
  {
    ...harvesterCluster({ vmNetworkConfig: POOLED }),
    apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta1',
  },
];
