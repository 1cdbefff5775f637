import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { clusterProgressOf } from '../../../src/delivery/rollouts/cluster-progress.ts';
import {
  applyProgress,
  applyRequest,
  revisionFor,
  undoTarget,
} from '../../../src/delivery/rollouts/revisions.ts';
import { rolloutPlanOf } from '../../../src/delivery/rollouts/rollout-plan.ts';
import { controlsOf } from '../../../src/runtime/stages/controls.ts';
import { planStages } from '../../../src/runtime/stages/waves.ts';
import { runStages } from '../../../workflows/runtime/stages.ts';
import { holdsFor, holdsForAsync } from '../../support/properties.ts';

const REGIONS = ['east', 'west', 'north'];
const fleets = fc
  .array(
    fc.record({
      region: fc.constantFrom(...REGIONS),
      outcome: fc.constantFrom('healthy', 'healthy', 'healthy', 'healthy', 'failed', 'away'),
      takes: fc.nat(3),
    }),
    { minLength: 1, maxLength: 30, size: 'max' },
  )
  .map((fleet) => fleet.map((cluster, index) => ({ ...cluster, name: `cluster-${10 + index}` })));
const stageSpecs = fc
  .array(
    fc.record({
      clusters: fc.record({ regions: fc.subarray(REGIONS, { minLength: 1 }) }),
      maxConcurrent: fc.constantFrom(undefined, 1, 3, '1%', '50%'),
    }),
    { maxLength: 4 },
  )
  .map((specs) => specs.map((spec, index) => ({ ...spec, name: `stage-${index}` })));

describe('waves', () => {
  test('every cluster is in the first stage that selects it, and in no other', () =>
    holdsFor(stageSpecs, fleets, (specs, fleet) => {
      const stages = planStages(specs, fleet);
      for (const { name, region } of fleet) {
        const expected =
          specs.find(({ clusters }) => clusters.regions.includes(region))?.name ?? '(rest)';
        expect(
          stages.filter(({ clusters }) => clusters.includes(name)).map((stage) => stage.name),
        ).toEqual([expected]);
      }
    }));

  test('keep to their order, maxConcurrent and maxFailures, and end, whatever happens on the clusters', () =>
    holdsForAsync(stageSpecs, fleets, fc.nat(3), async (specs, fleet, maxFailures) => {
      const stages = planStages(specs, fleet);
      const byName = new Map(fleet.map((cluster) => [cluster.name, cluster]));
      const ticksLeft = new Map();
      const skipped = [];
      const progressOf = (name) => {
        const { outcome } = byName.get(name);
        if (outcome === 'away') return outcome;
        return ticksLeft.has(name) ? (ticksLeft.get(name) > 0 ? 'updating' : outcome) : 'behind';
      };
      const allThatAre = (progress, names = [...byName.keys()]) =>
        names.filter((name) => progressOf(name) === progress);

      const { failure } = await runStages(
        { stages, maxFailures, approved: [], skipped },
        { passed: [] },
        {
          progressOf,
          checkedAt: 0,
          async update({ stage, waitingFor }) {
            const index = stages.findIndex(({ name }) => name === stage);
            const earlier = stages.slice(0, index).flatMap(({ clusters }) => clusters);
            expect([...allThatAre('behind', earlier), ...allThatAre('updating', earlier)]).toEqual(
              [],
            );
            expect(allThatAre('failed').length).toBeLessThanOrEqual(maxFailures);
            expect(allThatAre('behind', waitingFor)).toEqual(waitingFor);
            expect(allThatAre('updating').length + waitingFor.length).toBeLessThanOrEqual(
              stages[index].maxConcurrent,
            );
            for (const name of waitingFor) ticksLeft.set(name, byName.get(name).takes);
          },
          async wait({ isBlocked, waitingFor }) {
            expect(waitingFor).toEqual(
              isBlocked ? allThatAre('away', waitingFor) : allThatAre('updating'),
            );
            if (isBlocked) skipped.push(...waitingFor);
            for (const [name, ticks] of ticksLeft) ticksLeft.set(name, ticks - 1);
          },
        },
      );
      const failing = fleet.filter(({ outcome }) => outcome === 'failed').length;
      expect(failure !== undefined).toBe(
        failing > maxFailures ||
          (failing > 0 && fleet.every(({ outcome }) => outcome !== 'healthy')),
      );
      if (!failure) expect([...allThatAre('behind'), ...allThatAre('updating')]).toEqual([]);
    }));
});

describe('a stage', () => {
  /** Each wait applies the next of `changes` to the clusters' progress, and takes a minute. */
  async function play(stages, progress, changes) {
    const steps = [];
    const change = {
      checkedAt: 0,
      progressOf: (name) => progress[name],
      async update({ waitingFor }) {
        steps.push(`update ${waitingFor}`);
        for (const name of waitingFor) progress[name] = 'healthy';
      },
      async wait({ step, waitingFor = [], soakingSince }) {
        steps.push(`${step} ${soakingSince ?? waitingFor}`.trim());
        Object.assign(
          progress,
          changes.shift() ?? expect.unreachable(`it still waits after ${steps.join()}`),
        );
        vi.setSystemTime((change.checkedAt += 60_000));
      },
    };
    vi.setSystemTime(0);
    const plan = {
      stages: stages.map((stage, index) => ({
        name: `s${index}`,
        maxConcurrent: 1,
        soakSeconds: 0,
        ...stage,
      })),
      maxFailures: 0,
      approved: [],
      skipped: [],
    };
    const { failure } = await runStages(plan, { passed: [] }, change).finally(() =>
      vi.useRealTimers(),
    );
    return [...steps, failure ? 'failed' : 'done'];
  }
  const soaking = { clusters: ['a', 'b'], soakSeconds: 150 };

  test('soaks again after a cluster was unhealthy', async () => {
    expect(
      await play([soaking], { a: 'healthy', b: 'healthy' }, [
        { a: 'updating' },
        { a: 'healthy' },
        {},
        {},
        {},
      ]),
    ).toEqual(['Soaking 0', 'Updating a', ...Array(3).fill('Soaking 120000'), 'done']);
  });

  test('waits for a cluster that is slow to answer, and keeps its soak', async () => {
    expect(
      await play([soaking], { a: 'healthy', b: 'healthy' }, [
        {},
        {},
        { a: 'silent' },
        { a: 'healthy' },
      ]),
    ).toEqual([...Array(3).fill('Soaking 0'), 'Updating a', 'done']);
  });

  test('does not start while a canary that has passed is unhealthy', async () => {
    const stages = [{ clusters: ['a'] }, { clusters: ['b'], soakSeconds: 1 }, { clusters: ['c'] }];
    expect(
      await play(stages, { a: 'behind', b: 'behind', c: 'behind' }, [
        { a: 'updating' },
        { a: 'failed' },
      ]),
    ).toEqual(['update a', 'update b', 'Soaking 0', 'Updating a', 'failed']);
  });

  test('needs its approval even with no clusters, or narrowing the targets would get round it', async () => {
    expect(
      await play([{ clusters: ['a'] }, { clusters: [], requireApproval: true }], { a: 'healthy' }, [
        { a: 'failed' },
      ]),
    ).toEqual(['AwaitingApproval', 'failed']);
  });
});

describe('a cluster', () => {
  const since = '2026-01-01T00:00:00Z';
  const coming = { revision: 2, applied: 'x', unhealthySince: since };
  test.each([
    [
      'healthy on the revision before',
      'Delivered',
      { revision: 1, health: 'Healthy' },
      0,
      'behind',
    ],
    [
      'degraded on the revision before',
      'Unhealthy',
      { revision: 1, health: 'Degraded' },
      0,
      'behind',
    ],
    ['within its deadline', 'Unhealthy', coming, 59, 'updating'],
    ['past its deadline', 'Unhealthy', coming, 60, 'failed'],
    ['degraded', 'Unhealthy', { ...coming, health: 'Degraded' }, 0, 'failed'],
    ['offline before it got the revision', 'Offline', { revision: 2 }, 60, 'away'],
    [
      'offline once it was healthy',
      'Offline',
      { revision: 2, applied: 'x', health: 'Unknown' },
      60,
      'silent',
    ],
    ['being emptied', 'Retrying', undefined, 0, 'away'],
    ['offline since it got the revision', 'Offline', coming, 60, 'failed'],
  ])('that is %s has the expected progress', (_, outcome, copy, seconds, expected) => {
    expect(
      clusterProgressOf(
        { outcome, copy },
        { revision: 2, deadlineSeconds: 60 },
        Date.parse(since) + seconds * 1000,
      ),
    ).toBe(expected);
  });
});

describe('status.rollout', () => {
  const now = '2026-01-01T00:00:00Z';
  const ending = (stored, phase) =>
    applyProgress(
      stored,
      { after: stored.serial, serial: stored.serial + 1, progress: { phase, passed: [] } },
      now,
    );

  test('only a revision that passed is ever the last good one, and a failed one runs again only on a retry', () =>
    holdsFor(
      fc.array(fc.constantFrom('a', 'b', 'c', 'pass', 'fail', 'retry'), { size: 'medium' }),
      (events) => {
        const [passed, failed] = [new Set(), new Set()];
        const request = { digest: 'a', now };
        let stored = applyRequest(undefined, request);
        for (const [index, event] of events.entries()) {
          if (event === 'pass' || event === 'fail') {
            if (stored.phase !== 'Progressing') continue;
            (event === 'pass' ? passed : failed).add(stored.revision);
            stored = ending(stored, event === 'pass' ? 'Complete' : 'Failed');
          } else {
            if (event === 'retry') failed.delete(stored.revision);
            stored = applyRequest(
              stored,
              Object.assign(
                request,
                event === 'retry' ? { retry: String(index) } : { digest: event },
              ),
            );
          }
          expect([undefined, ...passed]).toContain(stored.stableRevision);
          if (failed.has(stored.revision)) expect(stored.phase).toMatch(/Failed|RollingBack/);
          expect(applyRequest(stored, request)).toBe(stored);
        }
      },
    ));

  test('after a failure that only stopped the rollout, an undo returns every cluster to the last good revision', () => {
    const good = ending(applyRequest(undefined, { digest: 'a', now }), 'Complete');
    const failed = ending(applyRequest(good, { digest: 'b', now }), 'Failed');
    expect(revisionFor('a', { revision: 2 }, failed)).toBe(2);
    const undo = { from: 2, to: undoTarget(failed), request: 'first' };
    const undone = applyRequest(failed, { digest: 'b', now, undo });
    expect([undone.phase, revisionFor('a', { revision: 2 }, undone)]).toEqual(['RollingBack', 1]);
  });

  test('refuses progress from a run that remembers an earlier state', () => {
    const first = applyRequest(undefined, { digest: 'a', now });
    const stale = {
      after: first.serial,
      serial: first.serial + 1,
      progress: { phase: 'Complete', passed: [] },
    };
    expect(() => applyProgress(ending(first, 'Failed'), stale, now)).toThrow(Superseded);
  });

  test('stays under 256 KB when a thousand clusters each fail in their own words', () => {
    const names = Array.from({ length: 1000 }, (_, index) => `production-cluster-${index}.team`);
    const copy = (index) => ({
      revision: 1,
      health: 'Progressing',
      applied: 'a'.repeat(12),
      observed: `health:${'b'.repeat(12)}`,
      unhealthySince: `2026-01-01T00:00:${10 + (index % 50)}Z`,
    });
    const results = Object.fromEntries(
      names.map((name, index) => [
        name,
        {
          outcome: 'Unhealthy',
          reason: 'Progressing',
          message: name.repeat(30),
          copy: copy(index),
        },
      ]),
    );
    const rollout = applyRequest(undefined, { digest: 'a', now });
    const update = {
      after: 1,
      serial: 2,
      progress: { phase: 'Progressing', passed: [], waitingFor: names.slice(0, 100) },
      stages: [{ name: 'all', clusters: names }],
    };
    const distribution = {
      metadata: { namespace: 'team', name: 'web' },
      spec: { resource: { apiVersion: 'v1', kind: 'ConfigMap' }, targets: { all: true } },
      status: { rollout, inventory: { objects: [], clusters: names } },
    };
    const status = distributionLifecycle.toStatus(
      distribution,
      { details: { results, rollout: update } },
      now,
    );
    expect(JSON.stringify(status).length).toBeLessThan(256 * 1024);
    expect(status.copies.flatMap(({ clusters }) => clusters)).toHaveLength(1000);
  });
});

test.for([
  [{}, { maxFailures: 0, rollsBack: true, stages: [{ maxConcurrent: 3 }] }],
  [
    { maxFailures: 1, onFailure: 'Pause', stages: [{ name: 'all', maxConcurrent: 1 }] },
    { maxFailures: 1, rollsBack: false, stages: [{ clusters: ['a', 'b', 'c'], maxConcurrent: 1 }] },
  ],
])('spec.rollout %j gives the workflow the plan %j', ([rollout, plan]) => {
  const resource = { apiVersion: 'v1', kind: 'ConfigMap' };
  const { spec } = distributions.schema.parse({
    spec: { resource, targets: { all: true }, rollout },
  });
  const status = { rollout: applyRequest(undefined, { digest: 'a', now: '2026-01-01T00:00:00Z' }) };
  const targets = ['a', 'b', 'c'].map((name) => ({ name }));
  expect(rolloutPlanOf(spec.rollout, status, controlsOf({}), targets)).toMatchObject(plan);
});
