import { isDeepStrictEqual } from 'node:util';
import { API_LISTENER } from '../../../src/api/constants.ts';
import type { HarvesterClusterSpec } from '../../../src/api/harvester-cluster.ts';
import { belongsTo, labels, markOf } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { services, type Service } from '../../../src/kube/builtin.ts';
import { keyText, type ObjectKey } from '../../../src/kube/objects.ts';
import {
  MACHINE_TYPE_LABEL,
  machineTypeOf,
  candidateNamesOf,
  nameTaken,
  type GuestCluster,
} from './marks.ts';
import { ensurePool, releaseAddress } from './pools.ts';
import { loadBalancers, type LoadBalancer } from './resources.ts';
import { StillWaiting, waitForHarvester, type HarvesterSession } from './session.ts';

export interface BalancerRequest {
  guest: GuestCluster;
  spec: HarvesterClusterSpec;
  /** The address that has been published, and that certificates therefore hold. */
  published?: string;
}

interface BalancerSlot {
  key: ObjectKey;
  balancer?: LoadBalancer;
  /** The Service with which the original provider holds an address until there is a balancer. */
  placeholder?: Service;
}

const HEALTH_CHECK = {
  port: API_LISTENER.port,
  successThreshold: 1,
  failureThreshold: 3,
  periodSeconds: 30,
  timeoutSeconds: 60,
};
/** Put by Harvester's cloud provider on the balancers that it makes for a cluster's Services. */
const MADE_FOR_CLUSTER = 'cloudprovider.harvesterhci.io/cluster';

/** What the original provider made has no mark, and is known by holding the published address. */
async function findSlot(
  { client, target: namespace }: HarvesterSession,
  { guest, published }: BalancerRequest,
): Promise<BalancerSlot> {
  const { plain, unique, fits } = candidateNamesOf(guest, 'lb');
  const look = async (name: string) => {
    const key = { namespace, name };
    const [balancer, service] = [
      await client.get(loadBalancers, key),
      await client.get(services, key),
    ];
    const placeholder = service && isPlaceholder(service) ? service : undefined;
    const address = balancer
      ? balancer.status?.address
      : placeholder?.status?.loadBalancer?.ingress?.[0]?.ip;
    const holder = balancer ?? service;
    const isInherited =
      !holder?.metadata.labels?.[labels.clusterId] &&
      published !== undefined &&
      address === published;
    const isUnclaimed =
      !balancer &&
      placeholder !== undefined &&
      !holder?.metadata.labels?.[labels.clusterId] &&
      !published;
    return {
      key,
      balancer,
      placeholder,
      holder,
      isOurs: belongsTo(guest, holder) || isInherited || isUnclaimed,
    };
  };
  const [first, second] = [await look(plain), await look(unique)];
  const found = [second, first].find(({ isOurs }) => isOurs);
  if (found) return found;
  if (
    published &&
    first.balancer &&
    !first.balancer.status?.address &&
    !first.balancer.metadata.labels?.[labels.clusterId]
  ) {
    throw new StillWaiting(
      `still waiting for LoadBalancer ${keyText(first.key)} to show whether it has ${published}`,
    );
  }
  if (fits && !first.holder) return first;
  // A Service that outlives its balancer by a moment is in nobody's way.
  if (second.balancer) throw nameTaken(second.balancer, 'LoadBalancer');
  return { key: second.key };
}

const isPlaceholder = ({ metadata }: Service): boolean =>
  metadata.labels?.['loadbalancer.harvesterhci.io/servicelb'] === 'true' &&
  !metadata.ownerReferences?.length;

/** Returns its address, which Harvester gives long before there is a backend to be Ready with. */
export async function ensureBalancer(
  harvester: HarvesterSession,
  request: BalancerRequest,
): Promise<string> {
  const { client } = harvester;
  const { guest, spec, published } = request;
  const { description, listeners = [] } = spec.loadBalancerConfig;
  const ipPool = await ensurePool(harvester, guest, spec);
  const ipam = ipPool ? 'pool' : 'dhcp';
  const editable = {
    description: description || `Load Balancer for cluster ${guest.name}`,
    listeners: [
      ...listeners.filter(({ port, protocol }) => port !== API_LISTENER.port || protocol !== 'TCP'),
      API_LISTENER,
    ],
  };
  const found = await findSlot(harvester, request);
  const { key, placeholder } = found;
  let { balancer } = found;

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
  // Marked now, so that it is still known as ours once the balancer has gone.
  if (placeholder) await client.patch(services, key, { metadata: { labels: markOf(guest) } });
  if (!balancer) {
    // The id keeps out the masters of a namesake in another namespace. Inherited VMs do not have it.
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
        healthCheck: HEALTH_CHECK,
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
  if (ipamType !== 'dhcp' && ipPoolRef) await releaseAddress(harvester, ipPoolRef, keyText(key));
  await harvester.client.delete(services, placeholder.metadata);
}

/** Those that the cluster's cloud provider made, if it ran with the cluster's id as its name. */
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
