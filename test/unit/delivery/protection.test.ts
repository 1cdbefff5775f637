// Protected clusters, for a Distribution without a rollout, with the real activities on a fleet in memory.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { protectionActivities } from '../../../activities/delivery/protection.ts';
import { rolloutActivities } from '../../../activities/delivery/rollouts.ts';
import { syncActivities } from '../../../activities/delivery/sync/sync-members.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { annotations } from '../../../src/api/names.ts';
import { recordDecision } from '../../../src/cli/approval/record.ts';
import { digest } from '../../../src/common/digest.ts';
import { summarizeDelivery } from '../../../src/delivery/status/summary.ts';
import {
  approvalsOn,
  asActivity,
  CALLER,
  clientOf,
  sharedStepsOn,
} from '../../support/approvals.ts';
import { ADMIN, listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';
import { holdsForAsync } from '../../support/properties.ts';

const config = (v, name = 'settings') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { v },
});

/** Cluster `a` is open, and `b` is protected unless the test says otherwise. */
async function setUp({ namespace = 'team', guarded = ['b'], names = ['a', 'b'] } = {}) {
  const fleet = await memoryFleet(names);
  const hub = clientOf(fleet.hub);
  const dependencies = { ...fleet.dependencies, hub };
  const steps = {
    ...sharedStepsOn(hub),
    ...syncActivities(dependencies),
    ...protectionActivities(dependencies),
    ...rolloutActivities(dependencies),
  };
  const key = { namespace, name: 'app' };
  const id = `${namespace}/app`;
  const subject = { kind: 'Distribution', ...key };
  const protect = (name, requireApproval = true) => fleet.setCluster(name, { requireApproval });
  for (const name of guarded) await protect(name);

  const pass = () =>
    asActivity(async () => {
      const { requestDigest, inputsDigest, inputs } = await steps.prepareAndObserve(subject);
      const precondition = { ...subject, requestDigest, inputsDigest };
      if (inputs.hasProtectedClusters) await steps.recordProtection(precondition);
      const results = await steps.tryAllMembers(precondition);
      await steps.report(precondition, summarizeDelivery(results, namespace, Date.now()));
      return fleet.read(id).status;
    });
  const decide = (answer, reason) =>
    recordDecision(hub, { kind: distributions, key }, { answer, reason });
  return {
    ...fleet,
    id,
    pass,
    protect,
    decide,
    /** Runs one step, as a new pass would. */
    run: (step) =>
      asActivity(async () =>
        steps[step]({ ...subject, ...(await steps.prepareAndObserve(subject)) }),
      ),
    deliver: (resource, targets = to(...names)) => fleet.edit(id, { resource, targets }).then(pass),
    approve: () => decide('Approved').then(pass),
    waiting: () => approvalsOn(fleet.hub, 'Waiting').map(({ spec }) => spec),
    values: (name = 'settings') =>
      names.map(
        (each) => fleet.members[each].objects.get(`configmaps/${namespace}/${name}`)?.data.v,
      ),
  };
}

async function withApprovedContent(options) {
  const fleet = await setUp(options);
  await fleet.deliver(config('1'));
  expect(await fleet.approve()).toMatchObject({ phase: 'Ready' });
  return fleet;
}

test('only the protected cluster waits, and it keeps what it has meanwhile', async () => {
  const fleet = await withApprovedContent();
  expect(await fleet.deliver(config('2'))).toMatchObject({
    reason: 'AwaitingApproval',
    conditions: { a: { status: 'True' }, b: { status: 'False', reason: 'AwaitingApproval' } },
  });
  expect(fleet.values()).toEqual(['2', '1']);
  expect(fleet.waiting()).toMatchObject([
    { clusters: ['b'], diff: expect.stringMatching(/- {2}v: "1"\n.*\+ {2}v: "2"/) },
  ]);
  await fleet.approve();
  expect(fleet.values()).toEqual(['2', '2']);
  expect(fleet.waiting()).toEqual([]);
});

test('drift is repaired to the approved content while newer content waits', async () => {
  const fleet = await withApprovedContent();
  await fleet.deliver(config('2'));
  fleet.members.b.objects.delete('configmaps/team/settings');
  await fleet.pass();
  expect(fleet.values()).toEqual(['2', '1']);
});

test('going back to content that was approved does not wait', async () => {
  const fleet = await withApprovedContent();
  await fleet.deliver(config('2'));
  await fleet.approve();
  expect(await fleet.deliver(config('1'))).toMatchObject({ phase: 'Ready' });
  expect(fleet.values()).toEqual(['1', '1']);
});

test('an object that new content drops stays until that is approved, and is then removed', async () => {
  const fleet = await withApprovedContent();
  await fleet.deliver(listOf(config('1', 'other')));
  await fleet.pass();
  expect([fleet.values(), fleet.values('other')]).toEqual([
    [undefined, '1'],
    ['1', undefined],
  ]);
  await fleet.approve();
  expect([fleet.values(), fleet.values('other')]).toEqual([
    [undefined, undefined],
    ['1', '1'],
  ]);
});

test('dropping the target does not wait, and leaves no record, Approval or stored content', async () => {
  const fleet = await withApprovedContent();
  await fleet.deliver(config('2'));
  await fleet.deliver(config('2'), to('a'));
  expect(fleet.values()).toEqual(['2', undefined]);
  expect((await fleet.pass()).protection).toBeUndefined();
  expect(fleet.waiting()).toEqual([]);
  expect(fleet.hub.all('secrets').filter(({ type }) => type === 'slipway.dev/revision')).toEqual(
    [],
  );
});

test('what a cluster has when it becomes protected needs no approval', async () => {
  const fleet = await setUp({ guarded: [] });
  await fleet.deliver(config('1'));
  await fleet.edit(fleet.id, { ...fleet.read(fleet.id).spec, deletionTimeoutSeconds: 5 });
  await fleet.protect('b');
  expect(await fleet.pass()).toMatchObject({ phase: 'Ready' });
  await fleet.deliver(config('2'));
  expect(fleet.values()).toEqual(['2', '1']);
  await fleet.protect('b', false);
  await fleet.pass();
  expect(fleet.values()).toEqual(['2', '2']);
});

test('with a rollout, the good revisions up to the one that it has need none either', async () => {
  const fleet = await setUp();
  await fleet.edit(fleet.id, { resource: config('4'), targets: to('b'), rollout: {} });
  const history = ['Good', 'Failed', 'Good', 'Rolling'].map((outcome, index) => ({
    revision: index + 1,
    digest: `r${index + 1}`,
    outcome,
  }));
  fleet.read(fleet.id).status = {
    rollout: { revision: 4, stableRevision: 3, phase: 'Progressing', passed: [], history },
    copies: [{ clusters: ['b'], revision: 3, applied: 'yes' }],
  };
  await fleet.run('recordProtection');
  expect(fleet.read(fleet.id).status.protection).toMatchObject({
    approved: [{ digest: 'r1' }, { digest: 'r3' }],
    inForce: [{ digest: 'r3', clusters: ['b'] }],
  });
});

test("an administrator's delivery does not wait", async () => {
  const fleet = await setUp({ namespace: ADMIN });
  expect(await fleet.deliver(config('1'))).toMatchObject({ phase: 'Ready' });
  expect(fleet.hub.all('approvals')).toEqual([]);
});

test('a decision counts only for the content and the clusters that it showed', async () => {
  const fleet = await setUp({ guarded: ['a', 'b'] });
  await fleet.deliver(config('1'), to('a'));
  await fleet.decide('Approved');
  await fleet.deliver(config('2'));
  expect(fleet.values()).toEqual([undefined, undefined]);
  await fleet.deliver(config('1'));
  expect(fleet.values()).toEqual(['1', undefined]);
  expect(fleet.waiting()).toMatchObject([{ clusters: ['b'] }]);
});

test('a rejection is shown, and only a change or a retry asks again', async () => {
  const fleet = await setUp();
  await fleet.deliver(config('1'));
  await fleet.decide('Rejected', 'not today');
  expect((await fleet.pass()).message).toMatch(
    new RegExp(`^${CALLER} rejected the request .* \\(not today\\)`),
  );
  expect(fleet.waiting()).toEqual([]);
  await fleet.annotate(fleet.id, { [annotations.retry]: 'now' });
  await fleet.pass();
  expect(fleet.waiting()).toHaveLength(1);
  expect(fleet.values()).toEqual(['1', undefined]);
});

test('a rejection for one cluster does not answer for another', async () => {
  const fleet = await setUp({ guarded: ['a', 'b'] });
  await fleet.deliver(config('1'), to('a'));
  await fleet.decide('Rejected');
  await fleet.pass();
  expect((await fleet.deliver(config('1'), to('b'))).message).not.toContain('rejected');
  expect(fleet.waiting()).toMatchObject([{ clusters: ['b'] }]);
});

async function withRolloutAdded(fleet, resource, rollout) {
  await fleet.edit(fleet.id, { resource, targets: to('a', 'b'), rollout });
  await fleet.run('recordProtection');
  await fleet.run('planRollout');
  for (const member of Object.values(fleet.members)) {
    member.objects.delete('configmaps/team/settings');
  }
  await fleet.run('tryAllMembers');
}

test('drift is repaired while a gate that was added later waits', async () => {
  const fleet = await setUp({ guarded: [] });
  await fleet.deliver(config('1'));
  await withRolloutAdded(fleet, config('1'), { stages: [{ name: 'all', requireApproval: true }] });
  expect(fleet.values()).toEqual(['1', '1']);
});

test('a protected cluster is repaired even if the edit that adds a rollout changes the content', async () => {
  const fleet = await withApprovedContent();
  await withRolloutAdded(fleet, config('2'), {});
  expect(fleet.values()).toEqual([undefined, '1']);
});

test('the Approvals of a rollout go with its revision numbers', async () => {
  const fleet = await withApprovedContent();
  await withRolloutAdded(fleet, config('2'), {});
  for (const group of fleet.read(fleet.id).status.copies) group.stage = '(rest)';
  fleet.read(fleet.id).status.observedGeneration = fleet.read(fleet.id).metadata.generation;
  await fleet.run('recordProtection');
  const stageApprovals = () =>
    fleet.hub.all('approvals').filter(({ spec }) => spec.topic === 'Stage');
  expect(stageApprovals()).toHaveLength(1);
  await fleet.edit(fleet.id, { resource: config('2'), targets: to('a', 'b') });
  await fleet.run('discardRevisions');
  expect(stageApprovals()).toEqual([]);
});

test('fifty gates of one revision read its content once for their diffs', async () => {
  const fleet = await setUp({ guarded: [] });
  const stages = Array.from({ length: 50 }, (_, index) => ({
    name: `s${index}`,
    clusters: { names: ['none'] },
    requireApproval: true,
  }));
  await fleet.edit(fleet.id, { resource: config('1'), targets: to('a'), rollout: { stages } });
  await fleet.run('planRollout');
  fleet.read(fleet.id).status.observedGeneration = 1;
  const reads = [];
  fleet.hub.onRequest = async ({ method, path }) => {
    if (method === 'GET' && path.includes('/secrets/revision-')) reads.push(path);
  };
  await fleet.run('prepareAndObserve');
  expect(
    fleet.hub.all('approvals').filter(({ spec }) => spec.diff.includes('v: "1"')),
  ).toHaveLength(50);
  expect(reads).toHaveLength(1);
});

test('an Approval holds no digest from which a Secret could be guessed', async () => {
  const fleet = await setUp();
  const { protection } = await fleet.deliver(config('1'));
  expect(protection.specified).toBe(digest({ resource: config('1') }));
  expect(JSON.stringify(fleet.hub.all('approvals'))).not.toContain(protection.specified);
});

test('whatever a team does, a protected cluster gets only what it had, or what was approved for it', async () => {
  const cluster = fc.constantFrom('a', 'b');
  const step = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({
        edit: fc.constantFrom('1', '2', '3'),
        targets: fc.subarray(['a', 'b']),
        isSeen: fc.boolean(),
      }),
    },
    fc.record({ protect: cluster }),
    fc.record({ approve: fc.constant(true) }),
    fc.record({ recreate: fc.constant(true) }),
  );
  await holdsForAsync(fc.array(step, { maxLength: 9 }), async (steps) => {
    const fleet = await setUp({ guarded: [] });
    await fleet.deliver(config('1'));
    const allowed = new Map();
    const valueOn = (name) => fleet.values()[name === 'a' ? 0 : 1];
    for (const { edit, targets, isSeen = true, protect, approve, recreate } of steps) {
      if (edit) await fleet.edit(fleet.id, { resource: config(edit), targets: to(...targets) });
      if (protect && !allowed.has(protect)) {
        allowed.set(protect, [undefined, valueOn(protect)]);
        await fleet.protect(protect);
      }
      if (approve) await fleet.pass();
      const { uid } = fleet.read(fleet.id).metadata;
      const asked = approve && fleet.waiting().find(({ subject }) => subject.uid === uid);
      if (asked) {
        for (const name of asked.clusters) {
          allowed.get(name).push(fleet.read(fleet.id).spec.resource.data.v);
        }
        await fleet.decide('Approved');
      }
      if (recreate) {
        const { spec } = fleet.read(fleet.id);
        fleet.hub.objects.delete(`distributions/${fleet.id}`);
        await fleet.edit(fleet.id, spec);
      }
      if (isSeen) await fleet.pass();
      for (const [name, values] of allowed) expect(values).toContain(valueOn(name));
    }
  });
});
