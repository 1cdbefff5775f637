// A hub without the install option for autoscaling. The tests run in order.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { machineObjects, RETIRING_FINALIZER } from '../../../src/api/autoscaler.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { autoscalingManifests } from '../../../src/install/autoscaling.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { untilServed } from '../../../src/install/installed-crds.ts';
import { crds, namespaces } from '../../../src/kube/builtin.ts';
import { buildCluster, decideUpdate, untilUpdate } from '../../support/clusters/built-clusters.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import {
  eventually,
  hub,
  kubectl,
  slipway,
  slipwayOk,
  untilGone,
  untilStatus,
  withCondition,
} from '../../support/sandbox/sandbox.ts';
import { startSpareServer } from '../../support/sandbox/spare-server.ts';

const workerPools = [{ name: 'batch', autoscale: { min: 1, max: 2 } }];
const WAY_OUT = 'slipway install --autoscaling';
const refused = { phase: 'Awaiting', message: expect.stringContaining(WAY_OUT) };
const possible = { phase: 'Awaiting', message: expect.not.stringContaining(WAY_OUT) };
let team, dev;

beforeAll(async () => {
  for (const manifest of autoscalingManifests()) {
    await hub.delete(await hub.discover(manifest), manifest.metadata);
  }
  team = await newTeam();
  dev = await buildCluster(team, { workerPools: [{ name: 'batch', replicas: 2 }] });
});
afterAll(async () => {
  for (const manifest of autoscalingManifests()) await hub.applyManifest(manifest);
  await team.cleanUp();
});

test('a request for autoscaling says what is missing before it is approved, and notices the option', async () => {
  const claim = await team.claim({ clusterName: 'other', workerPools }, { name: 'other' });
  const update = await dev.request({ updatedWorkerPools: workerPools });
  await untilStatus(clusterClaims, claim, refused);
  await untilUpdate(update, refused);

  expect(
    await slipway('install', '--autoscaler-repository', 'mirror.invalid/autoscaler:v1'),
  ).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('give a name without a tag'),
  });
  await slipwayOk('install', '--autoscaler-repository', 'mirror.invalid/autoscaler');
  await untilStatus(clusterClaims, claim, possible);
  await untilUpdate(update, possible);

  // The pool keeps its machines, in whichever zones they are.
  const before = await dev.names();
  await untilUpdate(await decideUpdate(update, 'Approved'), withCondition('Ready'));
  await dev.until({
    ...withCondition('Ready'),
    pools: [{ replicas: 2 }],
    autoscaler: { image: expect.stringMatching(/^mirror\.invalid\/autoscaler:v1\.34\./) },
  });
  expect(await dev.names()).toEqual(before);
});

test("a namespace that is not Slipway's is not used, and holds up no repair", async () => {
  const name = (await dev.read()).status.autoscaler.namespace;
  await hub.patch(
    namespaces,
    { name },
    { metadata: { labels: { 'slipway.dev/cluster-id': null } } },
  );
  onTestFinished(() => hub.delete(namespaces, { name }));
  const lost = (await dev.machines()).at(-1);
  await dev.destroy(lost);
  await eventually(async () => expect(await dev.names()).not.toContain(lost.name));
  await dev.until({
    ...withCondition('Ready'),
    pools: [{ replicas: 2, readyReplicas: 2 }],
    autoscaler: { state: 'Failing', message: expect.stringContaining('Slipway did not create it') },
  });
});

test('"kubectl get machines" still means the Machines of another product', async () => {
  const theirs = { ...machineObjects, apiVersion: 'machine.openshift.io/v1beta1' };
  const crd = await hub.applyManifest(crdOf(theirs));
  onTestFinished(() => hub.delete(crds, crd.metadata));
  await untilServed(hub, theirs);
  await hub.create(theirs, { metadata: { namespace: team.namespace, name: 'theirs' }, spec: {} });
  await eventually(async () => {
    // This refreshes kubectl's cache of the kinds.
    await kubectl(['api-resources']);
    const { stdout } = await kubectl(['get', 'machines', '-n', team.namespace, '-o', 'name']);
    expect(stdout).toBe('machine.machine.openshift.io/theirs\n');
  });
});

test('"slipway uninstall" removes the autoscalers, even while a machine is being retired', async () => {
  const { server, kubeconfig } = await startSpareServer();
  await slipwayOk('install', '--autoscaling', '--kubeconfig', kubeconfig);
  const labels = { 'slipway.dev/cluster-id': 'abc' };
  const [namespace, other] = ['slipway-autoscaler-abc', 'other'];
  for (const each of [namespace, other]) {
    await server.create(namespaces, { metadata: { name: each, labels } });
  }
  await server.create(machineObjects, {
    metadata: { namespace, name: 'leaving', finalizers: [RETIRING_FINALIZER] },
    spec: {},
  });

  await slipwayOk('uninstall', '--kubeconfig', kubeconfig);
  await untilGone(server, namespaces, { name: namespace });
  expect((await server.get(namespaces, { name: other })).status.phase).toBe('Active');
});
