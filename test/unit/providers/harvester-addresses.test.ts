import { expect, test } from 'vitest';
import { inherit } from '../../../activities/cluster-api/inheritance.ts';
import { checkEnoughAddresses } from '../../../activities/providers/harvester/address-capacity.ts';
import { releaseAddresses } from '../../../activities/providers/harvester/address-release.ts';
import { ensureAddress } from '../../../activities/providers/harvester/addresses.ts';
import { describeDistantPool } from '../../../activities/providers/harvester/pools.ts';
import { ipPools, virtualMachines } from '../../../activities/providers/harvester/resources.ts';
import { nodes, secrets } from '../../../src/kube/builtin.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const at = (host) => `192.0.2.${host}`;
const TWO_ADDRESSES = { subnet: `${at(0)}/24`, rangeStart: at(10), rangeEnd: at(11) };
const BALANCER_IN_POOL = { ipamType: 'pool', ipPoolRef: 'machines' };

/** A session on a Harvester that has the IPPool "machines". */
async function withPool(spec, allocated = {}) {
  const { client } = new MemoryServer('harvester');
  await client.create(ipPools, {
    metadata: { name: 'machines' },
    spec: { ranges: [TWO_ADDRESSES], ...spec },
    status: { allocated },
  });
  return { client, target: 'guests' };
}

const requestFor = (networks, loadBalancerConfig = { ipamType: 'dhcp' }) => ({
  name: 'a',
  owner: '1/a',
  guest: { id: '1', namespace: 'team', name: 'dev' },
  cluster: {
    loadBalancerConfig,
    vmNetworkConfig: { ipPoolRef: 'machines', gateway: at(1), subnetMask: '255.255.255.0' },
  },
  spec: { networks },
});

test.for([
  ['default/vlan2', ['vlan1', 'default/vlan2'], 1],
  ['guests/vlan2', ['vlan1', 'vlan2'], 1],
  ['vlan2', ['vlan1', 'vlan2'], 1],
  ['vlan2', ['vlan1', 'default/vlan2'], 1],
  ['', ['vlan1', 'vlan2'], 0],
])('a pool for the network "%s" gives a VM on %j its address on card %i', async (row) => {
  const [network, networks, card] = row;
  const harvester = await withPool({ selector: { network } });
  expect(await ensureAddress(harvester, requestFor(networks))).toMatchObject({
    address: at(10),
    card,
  });
});

test.for(['other/vlan1', 'lan1'])('a pool for the network %s gives none', async (network) => {
  const harvester = await withPool({ selector: { network } });
  await expect(ensureAddress(harvester, requestFor(['vlan1']))).rejects.toMatchObject({
    reason: 'PoolNotFound',
  });
});

test.for([
  ['is yet to take', {}],
  ['has taken', { [at(10)]: 'guests/team-dev-lb' }],
])("a claim's check counts once the address that its balancer %s", async ([, allocated]) => {
  const harvester = await withPool({}, allocated);
  const request = requestFor(['vlan1'], BALANCER_IN_POOL);
  await checkEnoughAddresses(harvester, [{ request, count: 1 }]);
  await expect(checkEnoughAddresses(harvester, [{ request, count: 2 }])).rejects.toThrow(
    "no address for 1 of the cluster's machines",
  );
});

test('a machine gives back what it reserved before its spec was corrected', async () => {
  const harvester = await withPool({ ranges: [{ subnet: `${at(0)}/24` }] }, { [at(5)]: 'a/b' });
  const request = requestFor(['vlan1']);
  for (const host of [20, 21]) {
    request.spec.networkConfig = { address: at(host), gateway: at(1) };
    await ensureAddress(harvester, request);
  }
  await releaseAddresses(harvester, request, ['machines'], at(21));
  const { status } = await harvester.client.get(ipPools, { name: 'machines' });
  expect(Object.keys(status.allocated)).toEqual([at(5), at(21)]);
  expect(await harvester.client.list(secrets, { namespace: 'guests' })).toMatchObject([
    { metadata: { name: expect.stringContaining(at(21)) } },
  ]);
});

test('an address that an early release of the original provider noted only on the machine is recorded in its pool', async () => {
  const harvester = await withPool();
  const { client } = harvester;
  await client.create(ipPools, {
    metadata: { name: 'unrelated' },
    spec: { ranges: [{ subnet: '2001:db8::/64' }] },
  });
  const vm = await client.create(virtualMachines, { metadata: { namespace: 'guests', name: 'a' } });
  const machineAt = (allocatedIPAddress) => ({
    metadata: { namespace: 'team', name: 'a' },
    spec: { providerID: `harvester://${vm.metadata.uid}` },
    status: { allocatedIPAddress },
  });
  expect(await inherit(harvester, machineAt(at(99)), ['machines'])).toEqual({});
  expect(await inherit(harvester, machineAt(at(11)), ['machines'])).toEqual({
    allocatedIPAddress: at(11),
    allocatedPoolRef: 'machines',
  });
  const { status } = await client.get(ipPools, { name: 'machines' });
  expect(Object.keys(status.allocated)).toEqual([at(11)]);
});

test("an IPv6 range in the balancer's pool does not fail the check of its network", async () => {
  const harvester = await withPool({ ranges: [{ subnet: '2001:db8::/64' }, TWO_ADDRESSES] });
  await harvester.client.create(nodes, {
    metadata: { name: 'one' },
    status: { addresses: [{ type: 'InternalIP', address: at(2) }] },
  });
  const spec = { loadBalancerConfig: BALANCER_IN_POOL };
  expect(await describeDistantPool(harvester, spec)).toBeUndefined();
});
