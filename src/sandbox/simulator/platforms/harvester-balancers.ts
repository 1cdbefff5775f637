import ipaddr from 'ipaddr.js';
import {
  GUEST_CLUSTER_LABEL,
  ipPools,
  loadBalancers,
  vmInstances,
  type IpPool,
  type LoadBalancer,
} from '../../../../activities/providers/harvester/resources.ts';
import { addressHeldBy } from '../../../../activities/providers/harvester/pool-ledger.ts';
import { omit } from '../../../common/json.ts';
import { services } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../../kube/objects.ts';

const FINALIZER = 'wrangler.cattle.io/harvester-lb-controller';

let leasesGiven = 0;

export const selectsInstance = ({ metadata, spec }: LoadBalancer, instance: KubeObject): boolean =>
  metadata.namespace === instance.metadata.namespace &&
  Object.entries(spec.backendServerSelector ?? {}).every(([key, values]) =>
    values.some((value) => value === instance.metadata.labels?.[key]),
  );

/** Gives a balancer its Service and its address, and takes the address back when it goes. */
export async function reconcileBalancer(
  client: KubeClient,
  { namespace, name }: ObjectKey,
): Promise<unknown> {
  const key = { namespace, name };
  const balancer = await client.get(loadBalancers, key);
  if (!balancer) return undefined;
  const {
    metadata: { deletionTimestamp, finalizers = [], resourceVersion, uid },
    spec,
    status,
  } = balancer;
  const setFinalizers = (names: string[]): Promise<unknown> =>
    client.patch(loadBalancers, key, { metadata: { resourceVersion, finalizers: names } });
  if (!deletionTimestamp && !finalizers.includes(FINALIZER)) {
    return setFinalizers([...finalizers, FINALIZER]);
  }
  if (!deletionTimestamp && status?.address) return undefined;

  const pool = spec.ipam === 'pool' ? await findPool(client, balancer) : undefined;
  const service = await client.get(services, key);
  if (deletionTimestamp) {
    if (pool) await release(client, pool, keyText(key));
    if (service?.metadata.ownerReferences) await client.delete(services, key);
    return setFinalizers(finalizers.filter((each) => each !== FINALIZER));
  }

  const dhcpAddress = (): string =>
    service?.status?.loadBalancer?.ingress?.[0]?.ip ?? `198.51.100.${10 + (leasesGiven++ % 240)}`;
  const address =
    spec.ipam === 'pool' ? pool && (await allocate(client, pool, keyText(key))) : dhcpAddress();
  const notReady = (message: string) => [{ type: 'Ready', status: 'False', message }];
  if (!address) {
    if (status) return undefined;
    return client.patch(loadBalancers, key, {
      status: { conditions: notReady('no address is available') },
    });
  }
  if (!service) {
    const { apiVersion, kind } = loadBalancers;
    await client.create(services, {
      metadata: { ...key, ownerReferences: [{ apiVersion, kind, name, uid }] },
      spec: {
        ports: spec.listeners?.map(({ backendPort, ...port }) => ({
          ...port,
          targetPort: backendPort,
        })),
      },
    });
  }
  return client.patch(loadBalancers, key, {
    status: { address, conditions: notReady('no running backend servers') },
  });
}

/** A balancer that names no pool gets the one for the network of its cluster's VMs. */
async function findPool(
  client: KubeClient,
  { metadata, spec }: LoadBalancer,
): Promise<IpPool | undefined> {
  if (spec.ipPool) return client.get(ipPools, { name: spec.ipPool });
  const cluster = metadata.annotations?.['cloudprovider.harvesterhci.io/cluster'] ?? '';
  const [instance] = await client.list(vmInstances, {
    namespace: metadata.namespace,
    labelSelector: `${GUEST_CLUSTER_LABEL}=${cluster}`,
  });
  const network = instance?.spec?.networks?.[0]?.multus?.networkName;
  return (await client.list(ipPools)).find(
    (pool) =>
      addressHeldBy(keyText(metadata), pool) ??
      (network && pool.spec.selector?.network === network),
  );
}

/** Allocates the holder's earlier address if that is free, or else the first free address. */
async function allocate(
  client: KubeClient,
  pool: IpPool,
  holder: string,
): Promise<string | undefined> {
  const { allocated = {}, allocatedHistory = {} } = pool.status ?? {};
  const all = addressesOf(pool);
  const free = all.filter((each) => (allocated[each] ?? holder) === holder);
  const address =
    free.find((each) => (allocated[each] ?? allocatedHistory[each]) === holder) ?? free[0];
  if (address) {
    await writePoolStatus(
      client,
      pool,
      { ...allocated, [address]: holder },
      omit(allocatedHistory, address),
    );
  }
  return address;
}

async function release(client: KubeClient, pool: IpPool, holder: string): Promise<void> {
  const { allocated = {}, allocatedHistory = {} } = pool.status ?? {};
  const address = Object.keys(allocated).find((each) => allocated[each] === holder);
  if (address) {
    await writePoolStatus(client, pool, omit(allocated, address), {
      ...allocatedHistory,
      [address]: holder,
    });
  }
}

async function writePoolStatus(
  client: KubeClient,
  pool: IpPool,
  allocated: Record<string, string>,
  allocatedHistory: Record<string, string>,
): Promise<void> {
  const total = addressesOf(pool).length;
  const taken = Object.keys(allocated);
  const status = {
    total,
    available: total - taken.length,
    lastAllocated: taken.at(-1) ?? '',
    allocated,
    allocatedHistory,
  };
  await client.replace(ipPools, { ...pool, status });
}

/** The first 256 addresses of each range, without its gateway. */
function addressesOf({ spec }: IpPool): string[] {
  const numberOf = ({ octets }: ipaddr.IPv4): number =>
    octets.reduce((sum, octet) => sum * 256 + octet);
  return spec.ranges.flatMap(({ subnet, gateway, rangeStart, rangeEnd }) => {
    const lowest = numberOf(ipaddr.IPv4.networkAddressFromCIDR(subnet)) + 1;
    const first = rangeStart ? numberOf(ipaddr.IPv4.parse(rangeStart)) : lowest;
    const last = rangeEnd
      ? numberOf(ipaddr.IPv4.parse(rangeEnd))
      : numberOf(ipaddr.IPv4.broadcastAddressFromCIDR(subnet)) - 1;
    const textOf = (number: number): string => ipaddr.IPv4.parse(String(number)).toString();
    return Array.from({ length: Math.min(last - first + 1, 256) }, (_, index) =>
      textOf(first + index),
    ).filter((address) => address !== (gateway ?? textOf(lowest)));
  });
}
