// The simulator's vSphere cluster has three hosts.
import { afterEach, beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { ref } from '../../../activities/providers/vsphere/vcenter/shapes.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { deleteCluster } from '../../support/clusters/claims.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { draftCluster } from '../../support/providers/draft-cluster.ts';
import { editRule, fetchRules, imitateHosts } from '../../support/providers/vsphere-hosts.ts';
import { needsVcenter, soapFault, vcenter, vmsIn } from '../../support/providers/vsphere.ts';
import { fetchEvents } from '../../support/sandbox/sandbox.ts';

const EDIT_CLUSTER = 'ReconfigureComputeResource_Task';

let team, vsphere;

beforeEach(async (context) => {
  needsVcenter(context);
  team = await newTeam({}, 'vSphere');
  vsphere = await imitateHosts(team.gate);
});
afterEach(() => team?.cleanUp());

const master = (ordinal) => ({ name: `dev-master-${ordinal}`, role: 'master' });
const ordinalOf = ({ name }) => Number(name.split('-').at(-1));
const vmsOf = async (role) =>
  (await vmsIn(team.vmFolder)).filter(({ name }) => name.includes(role));

/** In the order of the machines' ordinals. */
const hostsOf = async (role) =>
  Promise.all(
    (await vmsOf(role)).map(
      async (vm) =>
        (await vcenter.read(vm.ref, z.object({ 'runtime.host': ref })))['runtime.host'].id,
    ),
  );

const ruleOf = async ({ spec }) =>
  (await fetchRules()).find(({ name }) => name === `slipway-${spec.id}-masters`);

async function mastersInRule(cluster) {
  const members = (await ruleOf(cluster))?.vm.map(({ id }) => id);
  return (
    members && (await vmsOf('master')).filter((vm) => members.includes(vm.ref.id)).map(ordinalOf)
  );
}

async function draftWithMasters(count) {
  const draft = await draftCluster(team, { masterNum: 3 });
  await draft.prepare();
  async function add(ordinal) {
    await draft.launch(master(ordinal));
    await draft.once((provider) => provider.sendBootData(master(ordinal), '#cloud-config\n'));
  }
  const remove = (ordinal) => draft.step((provider) => provider.removeMachine(master(ordinal)));
  for (let ordinal = 0; ordinal < count; ordinal++) await add(ordinal);
  return { ...draft, add, remove };
}

test('without DRS, a replacement gets the host that has no master, and workers take the hosts in turn', async () => {
  vsphere.hasDrs = false;
  const draft = await draftWithMasters(3);
  const [first, second, third] = await hostsOf('master');
  expect(new Set([first, second, third]).size).toBe(3);

  await draft.remove(1);
  await draft.add(3);
  expect(await hostsOf('master')).toEqual([first, third, second]);

  for (const name of ['dev-worker-0', 'dev-worker-1']) await draft.launch({ name, role: 'worker' });
  expect(await hostsOf('worker')).toEqual(vsphere.hosts.slice(0, 2));
  expect(team.gate.timesCalled(EDIT_CLUSTER)).toBe(0);
  await draft.tearDown();
});

test('with DRS, the rule follows the masters through a surge, and never has more of them than there are hosts', async () => {
  const draft = await draftWithMasters(3);
  const [first, second, third] = await hostsOf('master');
  expect(await mastersInRule(draft.cluster)).toEqual([0, 1, 2]);

  await draft.add(3);
  expect(await hostsOf('master')).toEqual([first, second, third, first]);
  expect(await mastersInRule(draft.cluster)).toEqual([1, 2, 3]);
  await draft.remove(0);

  vsphere.inMaintenance = [second];
  await draft.remove(1);
  await draft.add(4);
  expect(await hostsOf('master')).toEqual([third, first, third]);
  expect(await mastersInRule(draft.cluster)).toEqual([3, 4]);

  vsphere.inMaintenance = [];
  await draft.once((provider) => provider.ensureNetwork());
  expect(await mastersInRule(draft.cluster)).toEqual([2, 3, 4]);

  for (const ordinal of [2, 3]) await draft.remove(ordinal);
  expect(await ruleOf(draft.cluster), 'one master needs no rule').toBeUndefined();
  const edits = team.gate.calls.filter(({ action }) => action === EDIT_CLUSTER);
  expect(new Set(edits.map(({ input }) => input.modify))).toEqual(new Set(['true']));
  await draft.tearDown();
});

test('a rule whose creation was never answered is not made twice, and stays off if an administrator turns it off', async () => {
  void team.gate.next(EDIT_CLUSTER, (forward) => forward().then(() => undefined));
  const draft = await draftWithMasters(2);
  expect(team.gate.timesCalled(EDIT_CLUSTER)).toBe(1);

  const { key, name, vm } = await ruleOf(draft.cluster);
  await editRule({ key, enabled: false, name, vm });
  await draft.add(2);
  expect(await mastersInRule(draft.cluster)).toEqual([0, 1, 2]);
  expect(await ruleOf(draft.cluster)).toMatchObject({ enabled: 'false' });
  await draft.tearDown();
});

test('a user who may not write rules still gets masters on three hosts, and the rule once it may; it goes with the cluster', async () => {
  const allow = team.gate.on(EDIT_CLUSTER, () => soapFault('NoPermission'));
  const dev = await buildCluster(team, { masterNum: 3 });
  expect(new Set(await hostsOf('master')).size).toBe(3);
  expect(await fetchEvents(dev)).toContainEqual(
    expect.objectContaining({
      type: 'Warning',
      reason: 'AntiAffinityRefused',
      message: expect.stringContaining('Host.Inventory.EditCluster'),
    }),
  );

  allow();
  await dev.retry();
  await expect.poll(() => mastersInRule(dev), { timeout: 90_000 }).toEqual([0, 1, 2]);
  await deleteCluster(dev);
  expect(await ruleOf(dev)).toBeUndefined();
});
