// Static addresses under Cluster API. `cluster-api.test.ts` runs these, because only one file at a time
// can install Cluster API's CRDs.
import { expect, test } from 'vitest';
import {
  ipPools,
  virtualMachines,
  vmInstances,
} from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusters } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { namespaces, secrets } from '../../../src/kube/builtin.ts';
import { deleteAndWait, isFalse, untilMachine } from '../../support/cluster-api/cluster-api.ts';
import {
  addOriginalVm,
  addPool,
  allocationsIn,
  cardsOf,
  harvester,
  listHarvesterObjects,
} from '../../support/providers/harvester.ts';
import { eventually, hub, keyOf } from '../../support/sandbox/sandbox.ts';

const onSubnet = (subnet, more) => ({
  vmNetworkConfig: { gateway: `198.19.${subnet}.1`, subnetMask: '255.255.255.0', ...more },
});
const untilAllReady = (machines) =>
  Promise.all(machines.map(async (machine) => untilMachine(await machine, 'Ready')));
const addressOf = ({ status }) => status.addresses[0].address;

async function removeAll(cluster, machines) {
  await Promise.all(machines.map((machine) => deleteAndWait(harvesterMachines, machine)));
  await deleteAndWait(harvesterClusters, cluster);
  await eventually(async () =>
    expect(await listHarvesterObjects(cluster.metadata.namespace)).toEqual([]),
  );
}

export function staticAddressTests(fixtureFor) {
  test('static addresses come from an inline pool, which a machine waits for while it is full, and which goes with the cluster', async (context) => {
    const fixture = await fixtureFor(context);
    const [rangeStart, rangeEnd] = ['198.19.11.10', '198.19.11.11'];
    const subnet = { subnet: '198.19.11.0/24', gateway: '198.19.11.1' };
    const cluster = await fixture.provision(
      onSubnet(11, {
        ipPool: { vmNetwork: 'default/vlan1', ...subnet, rangeStart, rangeEnd },
        dnsServers: ['198.19.11.2'],
        dnsSearch: ['corp.example'],
      }),
    );
    const pool = `${fixture.namespace}-demo-hv-vm-ippool`;
    void fixture.gate.next('PUT ippools', (forward) => forward().then(() => undefined));
    const [first, second] = await untilAllReady(['a', 'b'].map((name) => fixture.addMachine(name)));
    expect(new Set([first, second].map(addressOf))).toEqual(new Set([rangeStart, rangeEnd]));
    expect(first.status).toMatchObject({
      allocatedIPAddress: addressOf(first),
      allocatedPoolRef: pool,
    });
    expect(await cardsOf(first.metadata)).toMatchObject([
      {
        addresses: [`${addressOf(first)}/24`],
        gateway4: subnet.gateway,
        nameservers: { addresses: ['198.19.11.2'], search: ['corp.example'] },
      },
    ]);

    const third = await fixture.addMachine('c');
    await untilMachine(third, 'Ready', isFalse('WaitingForHarvester', 'no free address for VM c'));
    const heldWhileStopping = fixture.gate.next('DELETE virtualmachines', async (forward) => {
      expect(await allocationsIn(pool)).toHaveProperty([addressOf(first)]);
      return forward();
    });
    await deleteAndWait(harvesterMachines, first);
    await heldWhileStopping;
    expect(addressOf(await untilMachine(third, 'Ready'))).toBe(addressOf(first));
    await removeAll(cluster, [second, third]);
  });

  test("static addresses come from the first pool that suits the machine, or from the machine's own settings", async (context) => {
    const fixture = await fixtureFor(context);
    const full = { allocated: { '198.19.12.5': 'default/shop' } };
    const pools = await Promise.all([
      addPool(12, [5, 5], full),
      addPool(13, [5, 9], { network: 'default/vlan2' }),
      addPool(12, [20, 29]),
      addPool(14, [5, 9]),
    ]);
    const cluster = await fixture.provision(onSubnet(12, { ipPoolRefs: pools.slice(0, 3) }));
    const fixed = { networkConfig: { address: '198.19.12.25', gateway: '198.19.12.254' } };
    const machines = await untilAllReady([
      fixture.addMachine('plain'),
      fixture.addMachine('two-cards', { networks: ['default/vlan1', 'default/vlan2'] }),
      fixture.addMachine('own-pool', onSubnet(14, { ipPoolRef: pools[3] })),
      fixture.addMachine('fixed', fixed),
    ]);
    expect(await Promise.all(machines.map(({ metadata }) => cardsOf(metadata)))).toMatchObject([
      [{ addresses: [expect.stringMatching(/^198.19.12.2[06]\/24$/)], gateway4: '198.19.12.1' }],
      [{ dhcp4: true }, { addresses: ['198.19.13.5/24'], gateway4: '198.19.13.1' }],
      [{ addresses: ['198.19.14.5/24'], gateway4: '198.19.14.1' }],
      [{ addresses: ['198.19.12.25/24'], gateway4: '198.19.12.254' }],
    ]);
    expect(await allocationsIn(pools[2])).toHaveProperty(['198.19.12.25']);

    const bootstrap = { value: '{"ignition":{}}', format: 'ignition' };
    const twin = await fixture.addMachine('twin', fixed);
    const ignited = await fixture.addMachine('ignited', {}, { bootstrap });
    await untilMachine(twin, 'Ready', isFalse('AddressTaken', 'fixed has the address'));
    await untilMachine(ignited, 'Ready', isFalse('InvalidNetwork', 'Ignition'));
    await removeAll(cluster, [...machines, twin, ignited]);
    expect(await Promise.all(pools.map(allocationsIn))).toEqual([full.allocated, {}, {}, {}]);
  });

  test("the original provider's static addresses and VMs are kept, whatever state it left them in, and go with their machines", async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace, gate } = fixture;
    const at = (host) => `198.19.15.${host}`;
    const ipPoolRef = `${namespace}-demo-hv-vm-ippool`;
    const range = { subnet: `${at(0)}/24`, gateway: at(1) };
    // An early release gave `unlisted` its address without recording it in the pool.
    const names = ['running', 'starting', 'foreign', 'unlisted', 'not-made'];
    const allocated = Object.fromEntries(
      names.flatMap((name, index) =>
        name === 'unlisted' ? [] : [[at(index + 2), `${namespace}/${name}`]],
      ),
    );
    await harvester.create(namespaces, { metadata: { name: namespace } });
    await harvester.create(ipPools, {
      metadata: { name: ipPoolRef },
      spec: { description: `VM IP Pool for cluster ${namespace}/demo-hv`, ranges: [range] },
      status: { total: 253, available: 249, lastAllocated: '', allocated },
    });
    const ipPool = { vmNetwork: 'default/vlan1', ...range };
    const cluster = await fixture.provision(onSubnet(15, { ipPoolRef, ipPool }));

    await fixture.pause(true);
    const created = {
      type: 'MachineCreated',
      status: 'True',
      reason: 'MachineCreated',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    };
    const inherited = await Promise.all(
      names.map(async (name, index) => {
        const vm = name === 'not-made' ? undefined : await addOriginalVm(namespace, name);
        const instance =
          vm &&
          (await eventually(async () => {
            const found = await harvester.get(vmInstances, keyOf(vm));
            expect(found).toBeDefined();
            return found;
          }));
        const providerIDs = { starting: '', foreign: 'rke2://foreign', 'not-made': '' };
        const providerID = providerIDs[name] ?? `harvester://${vm.metadata.uid}`;
        const machine = await fixture.addMachine(name, { providerID });
        await untilMachine(machine, 'Paused');
        const status = {
          allocatedIPAddress: at(index + 2),
          allocatedPoolRef: ipPoolRef,
          conditions: vm && [created],
          addresses: vm && [
            { type: 'ExternalIP', address: instance.status.interfaces[0].ipAddress },
          ],
        };
        return hub.patch(harvesterMachines, keyOf(machine), { status }, 'status');
      }),
    );
    await fixture.pause(false);

    const machines = await untilAllReady(inherited);
    expect(machines.map(({ status }) => status.allocatedIPAddress)).toEqual(
      [2, 3, 4, 5, 6].map(at),
    );
    expect(gate.timesCalled('POST virtualmachines'), 'only for the one without a VM').toBe(1);
    const { uid } = (await harvester.get(virtualMachines, keyOf(machines[1]))).metadata;
    expect(machines[1].spec.providerID).toBe(`harvester://${uid}`);
    const [added] = await untilAllReady([fixture.addMachine('new')]);
    expect(addressOf(added)).toBe(at(7));

    // The original provider kept no record of a fixed address, so only the VM's report shows it.
    const address = addressOf(machines[0]);
    const twin = await fixture.addMachine('twin', { networkConfig: { address, gateway: address } });
    await untilMachine(twin, 'Ready', isFalse('AddressTaken', 'VM running has the address'));
    await hub.patch(harvesterMachines, keyOf(twin), {
      spec: { networkConfig: { address: at(99), gateway: at(1) } },
    });
    await untilMachine(twin, 'Ready');
    expect(
      await harvester.list(secrets, { namespace, labelSelector: 'slipway.dev/fixed-address' }),
      'the address that was refused is no longer reserved',
    ).toMatchObject([{ metadata: { name: expect.stringContaining(at(99)) } }]);
    await removeAll(cluster, [...machines, added, twin]);
  });
}
