import type { MachineSettings } from '../../api/cloud-account.ts';
import { asRecord, merged, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import { minorOf } from '../../common/versions.ts';
import { publicKeyPin } from '../../pki/certificates.ts';
import type { ClusterPki } from '../../pki/cluster-pki.ts';
import { ZONE_LABEL } from '../pools/node-labels.ts';
import { registrationOf, type NodeSettings } from '../pools/node-settings.ts';
import { TOKEN_LIFETIME_MINUTES } from './bootstrap-token.ts';
import type { SnapshotSource } from './restore-script.ts';

/** All that one machine needs to know in order to become a node. */
export interface BootSpec {
  cluster: {
    name: string;
    version: string;
    /** `host:port` */
    endpoint: string;
    podCIDR: string;
    serviceCIDR: string;
    hasExternalCloudProvider: boolean;
    pki: ClusterPki;
  };
  /** `init` is for the init node: the first master, which runs `kubeadm init`. */
  role: 'init' | 'master' | 'worker';
  nodeName: string;
  providerID: string;
  token: string;
  /** What a worker's Node has from its pool. */
  pool?: NodeSettings;
  /** For the Node's zone label. Not every platform has a cloud controller that sets it. */
  zone?: string;
  settings?: MachineSettings;
  rootPasswordHash?: string;
  /** For an init node that starts from a snapshot, and not from nothing. */
  snapshot?: SnapshotSource;
  additions?: BootAdditions;
}

/** What a platform needs on a machine, besides what its account asks for. */
export interface BootAdditions {
  files?: MachineSettings['files'];
  afterKubeadm?: string[];
  /** An address that comes and goes on the machine's card, and that must never be taken for the machine's own. */
  virtualAddress?: string;
}

/** Stands in the configuration for the machine's own address, which only the machine may know. */
export const OWN_ADDRESS = '<the address of this machine>';

export const FIRST_V1BETA4_MINOR = 31;

/** `kubeadm init` calls the API through its balancer, which takes minutes to accept a new target. */
const BALANCER_TIMEOUT = '8m';

/** Lists of arguments are joined, so Slipway's value would stand beside the account's. */
const setsNodeIp = (overrides: JsonObject | undefined): boolean =>
  JSON.stringify(overrides?.nodeRegistration ?? {}).includes('"node-ip"');

/** The documents of the file that `kubeadm init` or `kubeadm join` reads. */
export function kubeadmConfiguration({
  cluster,
  role,
  nodeName,
  providerID,
  token,
  pool,
  zone,
  settings,
  snapshot,
  additions,
}: BootSpec): JsonObject[] {
  const overrides = settings?.kubeadm ?? {};
  const isV1beta4 = minorOf(cluster.version) >= FIRST_V1BETA4_MINOR;
  const apiVersion = `kubeadm.k8s.io/${isV1beta4 ? 'v1beta4' : 'v1beta3'}`;
  const args = (values: Record<string, string>): unknown =>
    isV1beta4 ? Object.entries(values).map(([name, value]) => ({ name, value })) : values;
  const cloudArgs: Record<string, string> = cluster.hasExternalCloudProvider
    ? { 'cloud-provider': 'external' }
    : {};
  // Otherwise the kubelet takes the first address of the card, and does so again at every update.
  const pinsAddress = additions?.virtualAddress !== undefined;
  const own = role === 'init' ? overrides.initConfiguration : overrides.joinConfiguration;
  const addressArgs: Record<string, string> =
    pinsAddress && !setsNodeIp(own) ? { 'node-ip': OWN_ADDRESS } : {};
  const advertised = pinsAddress && { localAPIEndpoint: { advertiseAddress: OWN_ADDRESS } };
  const nodeRegistration = {
    name: nodeName,
    criSocket: 'unix:///run/containerd/containerd.sock',
    kubeletExtraArgs: args({ 'provider-id': providerID, ...cloudArgs, ...addressArgs }),
  };

  if (role !== 'init') {
    const bootstrapToken = {
      apiServerEndpoint: cluster.endpoint,
      token,
      caCertHashes: [publicKeyPin(cluster.pki.ca.cert)],
    };
    const join = {
      apiVersion,
      kind: 'JoinConfiguration',
      nodeRegistration,
      discovery: { bootstrapToken },
    };
    const configuration = merged(
      { ...join, ...(role === 'master' && { controlPlane: { ...advertised } }) },
      overrides.joinConfiguration,
    );
    if (!pool) return [configuration];
    const { labels, taints } = registrationOf(pool);
    return [
      withPool(configuration, {
        labels: { ...labels, ...(zone && { [ZONE_LABEL]: zone }) },
        taints,
      }),
    ];
  }

  // By default, kubeadm would make a token that lasts a day and that nobody revokes.
  const bootstrapTokens = [{ token, ttl: `${TOKEN_LIFETIME_MINUTES}m` }];
  const timeouts = isV1beta4 ? { kubernetesAPICall: BALANCER_TIMEOUT } : undefined;
  const clusterConfiguration = {
    apiVersion,
    kind: 'ClusterConfiguration',
    clusterName: cluster.name,
    kubernetesVersion: cluster.version,
    controlPlaneEndpoint: cluster.endpoint,
    networking: { podSubnet: cluster.podCIDR, serviceSubnet: cluster.serviceCIDR },
    controllerManager: { extraArgs: args(cloudArgs) },
    ...(!isV1beta4 && { apiServer: { timeoutForControlPlane: BALANCER_TIMEOUT } }),
  };
  const init = {
    apiVersion,
    kind: 'InitConfiguration',
    nodeRegistration,
    bootstrapTokens,
    timeouts,
    ...advertised,
  };
  const { kubeletConfiguration: kubelet, kubeProxyConfiguration: kubeProxy } = overrides;
  return [
    merged(snapshot ? merged(init, initOnSnapshot(overrides)) : init, overrides.initConfiguration),
    merged(clusterConfiguration, overrides.clusterConfiguration),
    ...(kubelet
      ? [{ apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', ...kubelet }]
      : []),
    ...(kubeProxy
      ? [
          {
            apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
            kind: 'KubeProxyConfiguration',
            ...kubeProxy,
          },
        ]
      : []),
  ];
}

/** Adds a pool's labels and taints to those that the account gives every Node. Where both have one, the pool's wins. */
function withPool(join: JsonObject, { labels, taints }: NodeSettings): JsonObject {
  const registration = asRecord(join.nodeRegistration);
  const { kubeletExtraArgs: args } = registration;
  const name = 'node-labels';
  const fromAccount = Array.isArray(args)
    ? recordsIn(args).flatMap((arg) => (arg.name === name ? [arg.value] : []))
    : [asRecord(args)[name]];
  // If a key is given twice, the kubelet takes the last value.
  const value = [...fromAccount, ...Object.entries(labels).map((pair) => pair.join('='))]
    .filter((each) => typeof each === 'string' && each)
    .join(',');
  const kubeletExtraArgs = Array.isArray(args)
    ? [...recordsIn(args).filter((arg) => arg.name !== name), { name, value }]
    : { ...asRecord(args), [name]: value };
  const otherTaints = recordsIn(registration.taints).filter(
    (other) => !taints.some(({ key, effect }) => key === other.key && effect === other.effect),
  );
  return {
    ...join,
    nodeRegistration: {
      ...registration,
      kubeletExtraArgs,
      ...(taints.length > 0 && { taints: [...otherTaints, ...taints] }),
    },
  };
}

/** The snapshot has kubeadm's ConfigMaps and add-ons as the cluster's owner left them, so kubeadm must not write those again. */
function initOnSnapshot({
  clusterConfiguration,
}: NonNullable<MachineSettings['kubeadm']>): JsonObject {
  const configured = valueAt(clusterConfiguration, 'etcd', 'local', 'dataDir');
  const folder = typeof configured === 'string' ? configured : '/var/lib/etcd';
  return {
    nodeRegistration: { ignorePreflightErrors: [`DirAvailable-${folder.replaceAll('/', '-')}`] },
    skipPhases: ['upload-config', 'addon'],
  };
}
