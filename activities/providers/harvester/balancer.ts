import { isDeepStrictEqual } from 'node:util';
import { API_LISTENER } from '../../../src/api/constants.ts';
import {
  BALANCER_HEALTH_CHECK,
  type HarvesterClusterSpec,
} from '../../../src/api/harvester-cluster.ts';
import { belongsTo, labels, markOf } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { services, type Service } from '../../../src/kube/builtin.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../../src/kube/objects.ts';
import {
  candidateNamesOf,
  MACHINE_TYPE_LABEL,
  machineTypeOf,
  nameTaken,
  type GuestCluster,
} from './marks.ts';
import { release } from './pool-ledger.ts';
import { ensureBalancerPool } from './pools.ts';
import { loadBalancers, type LoadBalancer } from './resources.ts';
import { StillWaiting, waitForHarvester, type HarvesterSession } from './session.ts';

export interface BalancerRequest {
  guest: GuestCluster;
  spec: HarvesterClusterSpec;
  /** The address that was published. The cluster's certificates contain it. */
  published?: string;
}

/** One name that the cluster's balancer may have, and the objects that have this name. */
interface BalancerSlot {
  key: ObjectKey;
  balancer?: LoadBalancer;
  /** The Service with which the original provider holds an address until there is a balancer. */
  placeholder?: Service;
  /** The balancer, or else any Service with this name. */
  holder?: KubeObject;
}

/** Harvester's cloud provider puts this label on the balancers that it makes for a cluster's Services. */
const MADE_FOR_CLUSTER = 'cloudprovider.harvesterhci.io/cluster';

async function findSlot(
  harvester: HarvesterSession,
  request: BalancerRequest,
): Promise<BalancerSlot> {
  const { guest, published } = request;
  const names = candidateNamesOf(guest, 'lb');
  const plain = await fetchSlot(harvester, names.plain);
  const unique = await fetchSlot(harvester, names.unique);
  const own = [unique, plain].find((slot) => isOwnSlot(slot, request));
  if (own) return own;
  const { balancer } = plain;
  if (published && balancer && !balancer.status?.address && !isMarked(balancer)) {
    throw new StillWaiting(
      `still waiting for LoadBalancer ${keyText(plain.key)} to show whether it has ${published}`,
    );
  }
  if (names.fits && !plain.holder) return plain;
  // A Service may outlive its balancer for a moment, and does not block the name.
  if (unique.balancer) throw nameTaken(unique.balancer, 'LoadBalancer');
  return { key: unique.key };
}

async function fetchSlot(
  { client, target }: HarvesterSession,
  name: string,
): Promise<BalancerSlot> {
  const key = { namespace: target, name };
  const balancer = await client.get(loadBalancers, key);
  const service = await client.get(services, key);
  const placeholder = service && isPlaceholder(service) ? service : undefined;
  return { key, balancer, placeholder, holder: balancer ?? service };
}

/** The original provider's objects have no mark. They are recognised by the published address. */
function isOwnSlot(
  { balancer, placeholder, holder }: BalancerSlot,
  { guest, published }: BalancerRequest,
): boolean {
  if (!holder) return false;
  if (isMarked(holder)) return belongsTo(guest, holder);
  if (!published) return !balancer && placeholder !== undefined;
  const address = balancer
    ? balancer.status?.address
    : placeholder?.status?.loadBalancer?.ingress?.[0]?.ip;
  return address === published;
}

const isMarked = ({ metadata }: KubeObject): boolean =>
  Boolean(metadata.labels?.[labels.clusterId]);

const isPlaceholder = ({ metadata }: Service): boolean =>
  metadata.labels?.['loadbalancer.harvesterhci.io/servicelb'] === 'true' &&
  !metadata.ownerReferences?.length;

/** Returns the balancer's address. This does not wait for Ready, which needs a running master. */
export async function ensureBalancer(
  harvester: HarvesterSession,
  request: BalancerRequest,
): Promise<string> {
  const { client } = harvester;
  const { guest, spec, published } = request;
  const { description, listeners = [] } = spec.loadBalancerConfig;
  const ipPool = await ensureBalancerPool(harvester, guest, spec);
  const ipam = ipPool ? 'pool' : 'dhcp';
  const editable = {
    description: description || `Load Balancer for cluster ${guest.name}`,
    healthCheck: BALANCER_HEALTH_CHECK,
    listeners: [
      ...listeners.filter(({ port, protocol }) => port !== API_LISTENER.port || protocol !== 'TCP'),
      API_LISTENER,
    ],
  };
  const slot = await findSlot(harvester, request);
  const { key, placeholder } = slot;
  let { balancer } = slot;

  if (balancer && (balancer.spec.ipam !== ipam || (ipPool && balancer.spec.ipPool !== ipPool))) {
    if (balancer.status?.address && published) {
      const source = balancer.spec.ipam === 'pool' ? `IPPool ${balancer.spec.ipPool}` : 'DHCP';
      throw new Stalled(
        'AddressFixed',
        `the API server's address ${published} is from ${source}, and cannot change; undo the edit of loadBalancerConfig`,
      );
    }
    await deleteBalancer(harvester, balancer);
    balancer = undefined;
  }
  // The mark lets a later step recognise the placeholder after the balancer is gone.
  if (placeholder) await client.patch(services, key, { metadata: { labels: markOf(guest) } });
  if (!balancer) {
    // The id excludes the masters of a cluster with the same name in another namespace. The original
    // provider's VMs lack that label.
    const backendServerSelector = {
      [MACHINE_TYPE_LABEL]: [machineTypeOf(guest)],
      ...(!placeholder && { [labels.clusterId]: [guest.id] }),
    };
    await client.create(loadBalancers, {
      metadata: { ...key, labels: markOf(guest) },
      spec: {
        ...editable,
        workloadType: 'vm',
        ipam,
        ipPool,
        backendServerSelector,
      },
    });
  } else if (
    !belongsTo(guest, balancer) ||
    !isDeepStrictEqual({ ...balancer.spec, ...editable }, balancer.spec)
  ) {
    await client.patch(loadBalancers, key, { metadata: { labels: markOf(guest) }, spec: editable });
  }

  const address = await awaitAddress(harvester, key);
  if (!published || address === published) return address;
  throw new Stalled(
    'EndpointLost',
    `the cluster is known at ${published}, but LoadBalancer ${keyText(key)} now has ${address}; give it the old address on Harvester, then run "slipway retry"`,
  );
}

function awaitAddress(harvester: HarvesterSession, key: ObjectKey): Promise<string> {
  let cause: string | undefined;
  const address = async (): Promise<string | undefined> => {
    const { status } = (await harvester.client.get(loadBalancers, key)) ?? {};
    cause = status?.conditions?.find(({ message }) => message)?.message;
    return status?.address;
  };
  return waitForHarvester(
    harvester,
    () => `LoadBalancer ${keyText(key)} to get an address${cause ? ` (${cause})` : ''}`,
    address,
  );
}

export async function removeBalancer(
  harvester: HarvesterSession,
  request: BalancerRequest,
): Promise<void> {
  const { key, balancer, placeholder } = await findSlot(harvester, request);
  if (balancer) await deleteBalancer(harvester, balancer);
  if (!placeholder) return;
  const { ipamType, ipPoolRef } = request.spec.loadBalancerConfig;
  if (ipamType !== 'dhcp' && ipPoolRef) {
    // The original provider took this address for its placeholder, so Harvester does not release it.
    await release(harvester, ipPoolRef, (holder) => holder === keyText(key), { remembers: true });
  }
  await harvester.client.delete(services, placeholder.metadata);
}

/** Removes the balancers that the cluster's cloud provider made, if it ran with the cluster's id as its name. */
export async function removeServiceBalancers(
  harvester: HarvesterSession,
  { id }: GuestCluster,
): Promise<void> {
  const selection = { namespace: harvester.target, labelSelector: `${MADE_FOR_CLUSTER}=${id}` };
  for (const balancer of await harvester.client.list(loadBalancers, selection)) {
    await deleteBalancer(harvester, balancer);
  }
}

async function deleteBalancer(
  harvester: HarvesterSession,
  { metadata }: LoadBalancer,
): Promise<void> {
  const { client } = harvester;
  await client.delete(loadBalancers, metadata);
  await waitForHarvester(
    harvester,
    () => `LoadBalancer ${keyText(metadata)} to go`,
    async () => !(await client.get(loadBalancers, metadata)),
  );
}
