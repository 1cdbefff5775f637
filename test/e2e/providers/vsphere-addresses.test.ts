import { beforeEach, describe, expect, test } from 'vitest';
import { toExtraConfig } from '../../../activities/providers/vsphere/vcenter/extra-config.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { fromBase64, nodes } from '../../../src/kube/builtin.ts';
import { addressOf } from '../../../src/clusters/maintenance/node-health.ts';
import { buildCluster, connectToCluster } from '../../support/clusters/built-clusters.ts';
import {
  decide,
  fetchClaimedCluster,
  untilBuilt,
  untilError,
} from '../../support/clusters/claims.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { draftCluster, MASTER, WORKER } from '../../support/providers/draft-cluster.ts';
import {
  cloneVm,
  destroyVm,
  findInVcenter,
  needsVcenter,
  readVm,
  soapFault,
  vcenter,
  vmsIn,
} from '../../support/providers/vsphere.ts';
import { findAdmissionError, hub, unique, withReadyReason } from '../../support/sandbox/sandbox.ts';

const BOOT_DATA = '#cloud-config\n';

let subnetsUsed = 0;
/** An address on the test's own subnet. */
let at;

beforeEach((context) => {
  needsVcenter(context);
  const prefix = `198.19.${100 + ++subnetsUsed}`;
  at = (end) => `${prefix}.${end}`;
});

const poolOf = (start, end, more) => ({
  subnet: `${at(0)}/24`,
  ranges: [{ start: at(start), end: at(end) }],
  gateway: at(1),
  dnsServers: [at(2)],
  ...more,
});
const withPool = (...args) => ({ vsphere: { addressPools: [poolOf(...args)] } });
const teamWithPool = (...args) => newTeamForTest(withPool(...args), 'vSphere');
const virtualAt = (end) => ({ providerVsphereSpec: { vcenterKcpIp: at(end) } });
const addressesOf = ({ status }) => status.machines.map(({ address }) => address);

const reportAddress = (vm, address) =>
  vcenter.run('ReconfigVM_Task', vm, {
    spec: { extraConfig: toExtraConfig({ 'SET.guest.ipAddress': address }) },
  });

const cardsIn = (team) =>
  vmsIn(team.vmFolder).then((vms) =>
    Promise.all(
      vms.map(async ({ ref }) => {
        const metadata = (await readVm(ref))['config.extraConfig']['guestinfo.metadata'];
        return JSON.parse(fromBase64(metadata)).network.ethernets.eth0;
      }),
    ),
  );

async function preparedDraft(team, virtualEnd) {
  const draft = await draftCluster(team, virtualAt(virtualEnd));
  await draft.prepare();
  return draft;
}

test("machines get the pool's addresses, a full pool stops a change before it starts, and a removed machine's address is given again", async () => {
  const team = await teamWithPool(0, 5, { searchDomains: ['corp.example'] });
  const claim = await decide(await team.claim({ workerNum: 2, ...virtualAt(100) }), 'Approved');
  await untilError(claim, 'AddressPoolExhausted', /needs 4 .*including 1 .* has 3 free/);
  expect(await fetchClaimedCluster(claim)).toBeUndefined();
  expect(team.gate.actions().filter((action) => action.endsWith('_Task'))).toEqual([]);

  await team.editAccount(withPool(0, 6, { searchDomains: ['corp.example'] }));
  const dev = await connectToCluster(await untilBuilt(claim));
  expect(addressesOf(dev)).toEqual([3, 4, 5].map(at));
  expect((await dev.owner.list(nodes)).map(addressOf)).toEqual([3, 4, 5].map(at));
  expect(await cardsIn(team)).toMatchObject(
    [3, 4, 5].map((end) => ({
      dhcp4: false,
      addresses: [`${at(end)}/24`],
      gateway4: at(1),
      nameservers: { addresses: [at(2)], search: ['corp.example'] },
    })),
  );

  await dev.edit({ workerNum: 3 });
  await dev.until(withReadyReason('AddressPoolExhausted'));
  expect(team.gate.timesCalled('CloneVM_Task')).toBe(3);

  await dev.edit({ workerNum: 1 });
  await dev.expectSettled({ version: dev.spec.version, masterNum: 1, workerNum: 1 });
  await dev.edit({ workerNum: 2 });
  const status = await dev.expectSettled({ version: dev.spec.version, masterNum: 1, workerNum: 2 });
  expect(status.machines.at(-1)).toMatchObject({ name: 'dev-worker-2', address: at(4) });
});

test('clusters of two accounts with one pool get different addresses, though they start together and neither has a VM yet', async () => {
  const teams = [await teamWithPool(10, 19), await teamWithPool(10, 19)];
  const allow = teams.map(({ gate }) => gate.on('CloneVM_Task', () => soapFault('NoDiskSpace')));
  const claims = await Promise.all(
    teams.map(async (team, index) =>
      decide(await team.claim({ workerNum: 2, ...virtualAt(100 + index) }), 'Approved'),
    ),
  );
  for (const claim of claims) await untilError(claim, 'QuotaExceeded', 'NoDiskSpace');
  const stopped = await Promise.all(claims.map(fetchClaimedCluster));
  expect(new Set(stopped.flatMap(addressesOf))).toEqual(new Set([10, 11, 12, 13, 14, 15].map(at)));

  // The second cluster comes back as from an old backup, in which its master has the first one's address.
  const [first, second] = stopped;
  const [master, ...workers] = second.status.machines;
  const machines = [{ ...master, address: first.status.machines[0].address }, ...workers];
  await hub.patch(provisionedClusters, second.metadata, { status: { machines } }, 'status');
  allow[1]();
  void teams[1].gate.next('CloneVM_Task', (forward) => forward().then(() => undefined));
  await hub.patch(provisionedClusters, second.metadata, {
    metadata: { annotations: { 'slipway.dev/retry': unique('again') } },
  });
  expect(addressesOf(await untilBuilt(claims[1]))).toEqual(addressesOf(second));
  expect((await cardsIn(teams[1])).map(({ addresses }) => addresses)).toEqual(
    addressesOf(second).map((address) => [`${address}/24`]),
  );

  // A worker stands still until its Lease has run out, and the first cluster takes the address meanwhile.
  const late = await draftCluster(teams[0], { clusterName: 'late', ...virtualAt(102) });
  async function recordLate(addresses) {
    const address = addresses.get(MASTER.name);
    const status = {
      machines: first.status.machines.with(0, { ...first.status.machines[0], address }),
    };
    await hub.patch(provisionedClusters, first.metadata, { status }, 'status');
  }
  await expect(
    late.once((provider) => provider.reserveAddress(MASTER, recordLate)),
  ).rejects.toThrow(`${at(16)} of machine ${MASTER.name} has just been given to another`);
});

describe('a cluster that the hub has no record of, as after a restore', () => {
  test("keeps its machines' addresses and its virtual address while they are off, and finds them again", async () => {
    const team = await teamWithPool(10, 12);
    const lost = await preparedDraft(team, 13);
    for (const machine of [MASTER, WORKER]) await lost.launch(machine);
    expect(await lost.once((provider) => provider.findMachines())).toEqual(
      expect.arrayContaining(
        [MASTER, WORKER].map((machine, index) =>
          expect.objectContaining({ ...machine, address: at(10 + index) }),
        ),
      ),
    );

    await team.editAccount(withPool(10, 19));
    const next = await preparedDraft(team, 100);
    expect((await next.launch(MASTER)).address).toBe(at(12));
    expect((await next.launch(WORKER)).address).toBe(at(14));
    for (const draft of [lost, next]) await draft.tearDown();
  });

  test("keeps them from another account, whose user cannot see its VMs; if that account's vCenter cannot be asked, none is given", async () => {
    const [theirs, ours] = [await teamWithPool(10, 19), await teamWithPool(10, 29)];
    const lost = await preparedDraft(theirs, 100);
    await lost.launch(MASTER);
    const [hidden] = await vmsIn(theirs.vmFolder);
    const entry = new RegExp(`<objects><obj [^>]*>${hidden.ref.id}</obj>.*?</objects>`, 's');
    let wasHidden = false;
    ours.gate.on('RetrievePropertiesEx', async (forward) => {
      const answer = await forward();
      const text = await answer.text();
      wasHidden ||= entry.test(text);
      return new Response(text.replace(entry, ''), { status: answer.status });
    });

    const next = await preparedDraft(ours, 101);
    expect((await next.launch(MASTER)).address).toBe(at(11));
    expect(wasHidden).toBe(true);

    const allow = theirs.gate.on('CreateContainerView', () => soapFault('NoPermission'));
    await expect(next.launch(WORKER)).rejects.toMatchObject({
      reason: 'NotAuthorized',
      message: expect.stringContaining(`CloudAccount ${theirs.namespace}`),
    });
    allow();
    for (const draft of [lost, next]) await draft.tearDown();
  });
});

test("the address of someone else's VM is passed over, and a machine starts with the subnet that it was made for", async () => {
  const team = await teamWithPool(10, 19);
  const other = await cloneVm(await findInVcenter('vm/DC0_H0_VM0'), team.vmFolder, 'other');
  await reportAddress(other, at(10));
  const draft = await preparedDraft(team, 100);
  await draft.launch(MASTER);
  await destroyVm(other);

  draft.account.spec.vsphere.addressPools = undefined;
  await draft.once((provider) => provider.sendBootData(MASTER, BOOT_DATA));
  expect(await cardsIn(team)).toMatchObject([{ addresses: [`${at(11)}/24`], gateway4: at(1) }]);
  await draft.tearDown();
});

test('a full pool allows a repair only if the broken machine gives an address back', async () => {
  const team = await teamWithPool(10, 12);
  const draft = await preparedDraft(team, 100);
  const machines = [];
  for (const name of ['dev-worker-0', 'dev-worker-1', 'dev-worker-2']) {
    machines.push({ ...(await draft.launch({ name, role: 'worker' })), phase: 'Joined' });
  }
  const check = () =>
    draft.once((provider) => provider.checkLaunch(WORKER, draft.cluster.status.image));
  draft.cluster.status.machines = machines;
  await expect(check()).resolves.toBeUndefined();
  machines.push({ ...MASTER, phase: 'Joined', address: at(200) });
  await expect(check()).rejects.toMatchObject({ reason: 'AddressPoolExhausted' });
  await expect(draft.launch(MASTER)).rejects.toMatchObject({ reason: 'AddressPoolExhausted' });
  expect(await vmsIn(team.vmFolder)).toHaveLength(3);
  await draft.tearDown();
});

describe('on DHCP', () => {
  test("a master keeps its lease, and the virtual address is never taken for the machine's", async () => {
    const team = await newTeamForTest({}, 'vSphere');
    const draft = await draftCluster(team, virtualAt(100));
    await draft.build(BOOT_DATA);
    expect((await cardsIn(team)).map(({ dhcp4, critical }) => ({ dhcp4, critical }))).toEqual([
      { dhcp4: true, critical: true },
      { dhcp4: true },
    ]);

    const [master] = await vmsIn(team.vmFolder);
    await reportAddress(master.ref, at(100));
    const found = await draft.once((provider) => provider.findMachines());
    expect(found.find(({ role }) => role === 'master').address).toBeUndefined();
    await draft.tearDown();
  });

  test('a cluster that is down because its master got another lease says which address to reserve', async () => {
    const team = await newTeamForTest({}, 'vSphere');
    const dev = await buildCluster(team);
    const [{ address }] = await dev.machines('master');
    const [master] = await vmsIn(team.vmFolder);
    const { macaddress } = (await cardsIn(team))[0].match;
    await reportAddress(master.ref, at(77));
    // The simulator knows nothing of leases, so the API server is stopped in another way.
    await vcenter.run('PowerOffVM_Task', master.ref, {});
    const { status } = await dev.until(withReadyReason('Unreachable'));
    expect(status.message).toContain(
      `reserve ${address} for ${macaddress} (VM ${master.name}, now at ${at(77)})`,
    );
  });
});

test.for([
  [{ gateway: '203.0.113.1' }, 'gateway must be an address in subnet'],
  [{ gateway: 'router' }, 'must be an IPv4 address'],
  [{ ranges: [{ start: '192.0.2.200', end: '192.0.3.9' }] }, 'every range must lie in subnet'],
  [{ ranges: [{ start: '192.0.2.100', end: '192.0.2.20' }] }, 'start must not come after end'],
  [{ dnsServers: ['192.0.2.02'] }, 'must be an IPv4 address'],
  [{ searchDomains: ['a.example\nb'] }, 'must be a domain name'],
  [{ subnet: '192.0.2.0' }, 'must be an IPv4 range'],
])('the hub and the schema both refuse a pool with %j', async ([change, message]) => {
  const pool = {
    subnet: '192.0.2.0/24',
    ranges: [{ start: '192.0.2.9', end: '192.0.2.20' }],
    gateway: '192.0.2.1',
    dnsServers: ['192.0.2.2'],
    ...change,
  };
  const spec = {
    provider: 'vSphere',
    credentialsSecretRef: { name: 'login' },
    vsphere: { server: 'vcenter.example.invalid', addressPools: [pool] },
  };
  const { apiVersion, kind } = cloudAccounts;
  expect(
    await findAdmissionError({ apiVersion, kind, metadata: { name: 'refused' }, spec }),
  ).toContain(message);
  expect(cloudAccounts.schema.safeParse({ spec }).error.message).toContain(message);
});
