import { afterAll, describe, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps, deployments, secrets } from '../../../src/kube/builtin.ts';
import { listWatch } from '../../../src/kube/list-watch.ts';
import { sandboxRestart } from '../../../src/sandbox/sandbox.ts';
import { revive } from '../../../src/sandbox/services.ts';
import {
  createApplication,
  createDistribution,
  on,
  removeDeliveries,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { fetchRecordedTexts, placesWith } from '../../support/sandbox/leaks.ts';
import { resetTo, runThatTook } from '../../support/sandbox/reset-run.ts';
import {
  eventually,
  folder,
  hub,
  members,
  processes,
  slipway,
  unique,
  untilRun,
  userWithRole,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

afterAll(removeDeliveries);

const canary = (more) => ({ name: 'canary', clusters: on('member-1'), ...more });
const gated = { name: 'fleet', requireApproval: true };
const complete = (revision) => ({
  phase: 'Ready',
  rollout: { revision, stableRevision: revision, phase: 'Complete' },
});
const inStep = (stage, step) => ({ rollout: { phase: 'Progressing', stage, step } });
const ROLLED_BACK = { phase: 'Stalled', reason: 'RolledBack', rollout: { phase: 'RolledBack' } };
/** Set together with the bad change, so that a slow machine cannot fail a good one. */
const IMPATIENT = { progressDeadlineSeconds: 2 };

const version = (v) => configMap({ v });
const versionsOf = ({ key }) =>
  Promise.all(
    Object.values(members).map(async (member) => (await member.get(configMaps, key))?.data.v),
  );
/** A ConfigMap is healthy once it is applied, so these tests wait for no pod. */
async function released(rollout) {
  const release = await createDistribution({ resource: version('1'), rollout: {} });
  await release.until(complete(1));
  await release.edit({ resource: version('2'), rollout });
  return release;
}

const secretsOf = async ({ workflowId }) =>
  (await hub.list(secrets, { namespace: 'slipway-system' })).filter(
    ({ metadata }) => metadata.annotations?.['slipway.dev/owner'] === workflowId,
  );

const revisionsOf = async (owner) =>
  (await secretsOf(owner)).filter(({ type }) => type === 'slipway.dev/revision');

/** Every image that each member is given from now on, and when. */
async function recordImages({ key }, signal) {
  const seen = Object.values(members).map(() => new Map());
  await Promise.all(
    Object.values(members).map(
      (member, index) =>
        listWatch(member, deployments, {
          signal,
          namespace: key.namespace,
          onChange(_before, live) {
            const image = live?.spec.template.spec.containers[0].image;
            if (image && !seen[index].has(image)) seen[index].set(image, Date.now());
          },
        }).synced,
    ),
  );
  return {
    images: () => seen.map((times) => [...times.keys()]),
    timeOf: (index, image) => seen[index].get(image),
  };
}

const watches = new AbortController();
afterAll(() => watches.abort());

describe.concurrent('rollouts', () => {
  test('a broken image stops at the canary, which returns; applying it again does not try it again', async () => {
    const release = await createDistribution({
      resource: web('web:1'),
      rollout: { stages: [canary()] },
    });
    await release.until(complete(1));
    const { images } = await recordImages(release, watches.signal);

    await release.edit({ resource: web('web:broken'), rollout: IMPATIENT });
    const { status } = await release.until(ROLLED_BACK);
    expect(status.message).toMatch(
      /Revision 2 failed in stage canary \(member-1: Deployment .* after 2 s\), and revision 1 is back/,
    );
    expect(await release.images()).toEqual(['web:1', 'web:1', 'web:1']);
    await untilRun(release.workflowId, 'FAILED');
    expect(await release.attempt('rollout status', '--watch')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(
        /✗ canary .* failed\n +member-1 +revision 1.*\n.*\(rest\) .* not reached\n +member-2, member-3 +revision 1/,
      ),
    });

    const generation = async () =>
      (await members['member-1'].get(deployments, release.key)).metadata.generation;
    const before = await generation();
    await release.edit({ resource: web('web:1') });
    await release.until({ rollout: { revision: 1, phase: 'Complete' } });
    await release.edit({ resource: web('web:broken') });
    await release.until({ ...ROLLED_BACK, rollout: { revision: 2 } });
    expect(await generation()).toBe(before);
    expect(await release.run('rollout history')).toMatch(
      /1 +Good .* last good\n2 +Failed .* in the spec; member-1/,
    );

    await release.run('retry');
    await eventually(async () => expect(await generation()).toBeGreaterThan(before));
    await release.until(ROLLED_BACK);
    expect(images()).toEqual([['web:1', 'web:broken'], ['web:1'], ['web:1']]);
  });

  test('the soak of an update counts from when that update is healthy, and then the rollout goes on by itself', async () => {
    const release = await createDistribution({
      resource: web('web:1'),
      rollout: { stages: [canary({ soakSeconds: 3 })] },
    });
    await release.until(complete(1));
    const { timeOf } = await recordImages(release, watches.signal);
    await release.edit({ resource: web('web:2') });
    expect(await release.run('rollout status', '--watch')).toMatch(
      /revision 2, Complete \(last good: 2\)\n {2}✓ canary +█+ +1\/1 healthy/,
    );
    await eventually(() => expect(timeOf(1, 'web:2') - timeOf(0, 'web:2')).toBeGreaterThan(3000));
  });

  test('an approval is for one revision', async () => {
    const release = await released({ stages: [canary(), gated] });
    const { namespace } = release.key;
    const [author, approver] = await Promise.all(
      ['slipway-requester', 'slipway-release-approver'].map((role) =>
        userWithRole(role, namespace),
      ),
    );
    const approveAs = ({ kubeconfig }, ...flags) =>
      release.attempt('approve', '--kubeconfig', kubeconfig, ...flags);

    await release.until(inStep('fleet', 'AwaitingApproval'));
    expect(await versionsOf(release)).toEqual(['2', '1', '1']);

    // An administrator may write the status. The second is for a revision that nobody has seen yet.
    const approvals = [2, 3].map((revision) => ({ revision, stage: 'fleet' }));
    await hub.patch(distributions, release.key, { status: { approvals } }, 'status');
    await release.until(complete(2));
    await author.client.patch(distributions, release.key, { spec: { resource: version('3') } });
    await release.until({ rollout: { revision: 3, step: 'AwaitingApproval' } });
    expect((await approveAs(approver, '--revision', '2')).stderr).toContain('is at revision 3');
    expect(await versionsOf(release)).toEqual(['3', '2', '2']);
    expect((await approveAs(approver)).stdout).toContain(
      'approved: let revision 3 enter stage fleet',
    );
    await release.until(complete(3));
    expect(await versionsOf(release)).toEqual(['3', '3', '3']);
  });

  test('a new revision supersedes a running rollout, and a reset of the old run delivers nothing old', async () => {
    const release = await released({ stages: [canary({ soakSeconds: 3600 })] });
    await release.until(inStep('canary', 'Soaking'));
    const { runId } = await untilRun(release.workflowId, 'RUNNING');
    await release.edit({ resource: version('3'), rollout: { stages: [canary()] } });
    const { status } = await release.until(complete(3));
    expect(status.rollout.history.map(({ outcome }) => outcome)).toEqual([
      'Good',
      'Superseded',
      'Good',
    ]);
    await untilRun(release.workflowId, 'COMPLETED');

    const stamps = () =>
      Promise.all(
        Object.values(members).map(
          async (member) => (await member.get(configMaps, release.key)).metadata.resourceVersion,
        ),
      );
    const before = await stamps();
    for (const step of ['Give revision 2 to member-1', 'Soak stage canary']) {
      await resetTo(release.workflowId, step, runId);
      await untilRun(release.workflowId, 'COMPLETED');
    }
    expect(await stamps()).toEqual(before);
    expect((await release.read()).status.rollout).toEqual(status.rollout);
  });

  test('a reset cannot bring back a revision that was rolled back under the same spec', async () => {
    const release = await createDistribution({
      resource: web('web:1'),
      targets: to('member-2'),
      rollout: {},
    });
    await release.until(complete(1));
    await release.edit({ resource: web('web:broken'), rollout: IMPATIENT });
    await release.until(ROLLED_BACK);
    const generation = async () =>
      (await members['member-2'].get(deployments, release.key)).metadata.generation;
    const before = await generation();
    await untilRun(release.workflowId, 'FAILED');
    const step = 'Give revision 2';
    await resetTo(release.workflowId, step, await runThatTook(release.workflowId, step));
    await untilRun(release.workflowId, 'FAILED');
    await release.until(ROLLED_BACK);
    expect(await generation()).toBe(before);
  });

  test('pause, resume, skip and undo control it, and drift is repaired to the revision that each cluster is due', async () => {
    const release = await released({ stages: [canary({ soakSeconds: 3600 })] });
    await release.until(inStep('canary', 'Soaking'));
    await release.run('rollout pause');
    await release.until({ phase: 'Paused', reason: 'RolloutPaused' });
    await release.run('rollout skip');
    for (const member of Object.values(members)) await member.delete(configMaps, release.key);
    await eventually(async () => expect(await versionsOf(release)).toEqual(['2', '1', '1']));
    expect((await release.read()).status.conditions['member-2']).toMatchObject({
      status: 'False',
      reason: 'EarlierRevision',
    });

    await release.run('rollout resume');
    await release.until(complete(2));
    expect((await release.attempt('rollout undo', '--to-revision', '7')).stderr).toContain(
      'keeps no good revision 7; give --to-revision 1',
    );
    await release.run('rollout undo');
    await release.until(ROLLED_BACK);
    expect(await versionsOf(release)).toEqual(['1', '1', '1']);
  });

  test('a rollback removes what the bad revision added, and a spec that cannot be rendered leaves the last one in force', async () => {
    const release = await createDistribution({
      resource: listOf(version('1')),
      rollout: { stages: [canary()] },
    });
    await release.until(complete(1));
    await release.edit({ resource: listOf() });
    await release.until({ phase: 'Stalled', reason: 'InvalidResource', rollout: { revision: 1 } });
    await members['member-2'].delete(configMaps, release.key);
    await eventually(async () => expect(await versionsOf(release)).toEqual(['1', '1', '1']));

    await release.edit({
      resource: listOf(
        version('2'),
        configMap({}, { name: 'added' }),
        configMap({ 'no spaces': '' }, { name: 'refused' }),
      ),
    });
    await release.until({
      ...ROLLED_BACK,
      rollout: { cause: expect.stringContaining('no spaces') },
    });
    expect(await versionsOf(release)).toEqual(['1', '1', '1']);
    expect(
      await members['member-1'].get(configMaps, { ...release.key, name: 'added' }),
    ).toBeUndefined();
  });

  test('revisions are bounded, kept only in Secrets, and go with their owner', async () => {
    const password = unique('a-password-that-must-not-leak');
    const login = (n) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      stringData: { password: `${password}-${n}` },
    });
    const release = await createDistribution({
      resource: login(1),
      targets: to('member-1'),
      rollout: { revisionHistoryLimit: 2 },
    });
    for (const revision of [1, 2, 3, 4]) {
      await release.edit({ resource: login(revision) });
      await release.until(complete(revision));
    }
    const { status } = await release.read();
    expect(status.rollout.history.map(({ revision }) => revision)).toEqual([3, 4]);
    expect(await revisionsOf(release)).toHaveLength(2);
    const recorded = await fetchRecordedTexts(`WorkflowId = '${release.workflowId}'`);
    expect(placesWith(recorded.set('status', JSON.stringify(status)), password)).toEqual([]);

    await release.edit({ rollout: null });
    expect((await release.until({ phase: 'Ready' })).status.rollout).toBeUndefined();
    expect(await revisionsOf(release)).toEqual([]);
    await release.edit({ rollout: {} });
    await release.until(complete(1));
    await release.remove();
    expect(await secretsOf(release)).toEqual([]);
  });

  test('an Application rolls out and back in the same way, and scaling it is no revision', async () => {
    const app = await createApplication({
      replicas: 1,
      placement: { spread: 'OnePerRegion' },
      rollout: { stages: [{ name: 'west', clusters: { regions: ['west'] } }] },
    });
    await app.until({ ...withCondition('Ready'), rollout: { phase: 'Complete' } });
    const { images } = await recordImages(app, watches.signal);
    await app.edit({ template: web('web:broken'), rollout: IMPATIENT });
    await app.until({ ...withCondition('Stalled', { reason: 'RolledBack' }), phase: 'Running' });
    await app.edit({ replicas: 2 });
    await eventually(async () => expect((await app.replicas()).filter(Boolean)).toEqual([2, 2]));
    expect((await app.images()).filter(Boolean)).toEqual(['web:1', 'web:1']);
    expect(images().map((seen) => seen.includes('web:broken'))).toEqual([false, true, false]);
    expect((await app.read()).status.rollout.revision).toBe(2);
  });

  test('the commands say what to do where there is no rollout', async () => {
    const plain = await createDistribution({ resource: version('1'), targets: {} });
    expect((await plain.attempt('rollout undo')).stderr).toContain('has no spec.rollout');
    expect((await slipway('rollout', 'status', 'cluster/member-1')).stderr).toContain(
      'give distribution/NAME or application/NAME',
    );
  });
});

test('a broken image is rolled back though the worker is killed in a soak and again in the rollback', async () => {
  const second = members['member-2'];
  const stages = [canary({ soakSeconds: 6 }), { name: 'second', clusters: on('member-2') }];
  const release = await createDistribution({
    resource: listOf(web('web:1'), configMap({}, { name: 'retired' })),
    rollout: {},
  });
  await release.until(complete(1));
  const { images } = await recordImages(release, watches.signal);
  const uids = () => release.onMembers(({ metadata }) => metadata.uid);
  const before = await uids();

  // An image that never starts has no soak, so this one works on the canary and nowhere else.
  const overrides = [
    {
      clusters: on('member-1'),
      target: { kind: 'Deployment' },
      patch: { spec: web('web:2').spec },
    },
  ];
  const held = configMap({}, { name: 'added' });
  await release.edit({ resource: listOf(web('web:broken'), held), overrides, rollout: { stages } });
  await release.until(inStep('canary', 'Soaking'));
  await sandboxRestart(folder, 'worker');

  await release.until(inStep('second', 'Updating'));
  // The rollback will hang on this object, so that the second kill happens within it.
  const hold = (finalizers) =>
    second.patch(configMaps, { ...release.key, name: 'added' }, { metadata: { finalizers } });
  await eventually(() => hold(['example.com/hold']));
  // The deadline also ends the rollback, which must last until it has been seen.
  await release.edit({ rollout: { progressDeadlineSeconds: 12 } });
  await release.until({
    rollout: { phase: 'RollingBack' },
    conditions: { 'member-2': { reason: 'Terminating' } },
  });
  await processes.kill('worker');
  await hold([]);
  await revive(folder, 'worker');

  await release.until({
    ...ROLLED_BACK,
    copies: Array(3).fill({ revision: 1, health: 'Healthy' }),
  });
  expect(await release.images()).toEqual(['web:1', 'web:1', 'web:1']);
  expect(images()).toEqual([['web:1', 'web:2'], ['web:1', 'web:broken'], ['web:1']]);
  expect(await uids()).toEqual(before);
  for (const member of Object.values(members)) {
    expect(await member.list(configMaps, { namespace: release.key.namespace })).toMatchObject([
      { metadata: { name: 'retired' } },
    ]);
  }
});
