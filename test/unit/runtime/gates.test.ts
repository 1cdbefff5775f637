import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  acceptedGates,
  clustersBehind,
  weakenedGates,
  withGatesInForce,
} from '../../../src/runtime/stages/gates.ts';
import { planStages } from '../../../src/runtime/stages/waves.ts';
import { holdsFor } from '../../support/properties.ts';

const stage = (name, clusters, more) => ({ name, clusters, ...more });
const gate = (name, clusters) => stage(name, clusters, { requireApproval: true });
const canary = stage('canary', { names: ['a', 'b'] });
const prod = gate('prod', { regions: ['east'] });
const before = { stages: [canary, prod] };

test.each([
  ['the rollout is dropped', undefined],
  ['the stages are dropped', []],
  ['requireApproval is dropped', [canary, stage('prod', prod.clusters)]],
  ['the gate is renamed, perhaps after a stage that has passed', [canary, gate('live')]],
  ['an earlier stage gains a cluster', [stage('canary', { names: ['a', 'b', 'c'] }), prod]],
  ['an earlier stage selects in another way', [stage('canary', { regions: ['west'] }), prod]],
  ['a stage is put before it', [canary, stage('more', { names: ['c'] }), prod]],
  ['its clusters move to an earlier stage', [canary, stage('more', prod.clusters), gate('prod')]],
])('a gate is weakened if %s', (_, stages) => {
  expect(weakenedGates(before, stages && { stages })).toEqual(['prod']);
});

test.each([
  ['a soak changes', [{ ...canary, soakSeconds: 5 }, prod]],
  ['an earlier stage loses a cluster', [stage('canary', { names: ['a'] }), prod]],
  ['an earlier stage gains a condition', [stage('canary', { names: ['a'], regions: ['x'] }), prod]],
  ['an earlier stage is renamed, or goes', [stage('first', canary.clusters), prod]],
  [
    'it selects fewer clusters, since later stages wait too',
    [canary, gate('prod', { names: ['c'] })],
  ],
  ['a stage or a gate follows it', [canary, prod, gate('last')]],
  ['it moves to the front', [prod, canary]],
])('a gate is not weakened if %s', (_, stages) => {
  expect(weakenedGates(before, { stages })).toEqual([]);
  expect(acceptedGates(before, { stages })).toEqual({ stages });
});

test('while an edit waits, only its stages are held back', () => {
  const stored = { ...before, onFailure: 'Pause' };
  expect(withGatesInForce(stored, undefined)).toEqual(stored);
  expect(withGatesInForce(stored, { onFailure: 'RollBack' })).toEqual({
    ...before,
    onFailure: 'RollBack',
  });
  expect(acceptedGates(stored, undefined)).toBe(stored);
});

test('an approval releases the clusters of every stage up to the next one that waits', () => {
  const behind = (name) =>
    clustersBehind(
      name,
      ['a', 'b', 'c', 'd', 'e'],
      (each) => 'bd'.includes(each),
      (each) => [`${each}-1`],
    );
  expect([behind('b'), behind('d')]).toEqual([
    ['b-1', 'c-1'],
    ['d-1', 'e-1'],
  ]);
});

const FLEET = ['a', 'b', 'c'].flatMap((name) =>
  ['east', 'west'].flatMap((region) =>
    [{}, { tier: 'x' }, { tier: 'y' }].map((labels) => ({ name, region, labels })),
  ),
);
const someOf = (...values) => fc.subarray(values, { minLength: 1 });
const selectors = fc.record(
  {
    names: someOf('a', 'b', 'c'),
    regions: someOf('east', 'west'),
    matchLabels: fc.constantFrom({ tier: 'x' }, { tier: 'y' }),
    matchExpressions: someOf(
      { key: 'tier', operator: 'Exists' },
      { key: 'tier', operator: 'NotIn', values: ['x'] },
    ),
  },
  { requiredKeys: [] },
);
const rollouts = fc.record({
  stages: fc.uniqueArray(
    fc.record({
      name: fc.constantFrom('p', 'q', 'r'),
      clusters: selectors,
      requireApproval: fc.boolean(),
    }),
    { selector: ({ name }) => name },
  ),
});

/** The approvals that a cluster waits for, found by planning the stages for that cluster alone. */
function gatesBefore(cluster, { stages }) {
  const planned = planStages(stages, [cluster]);
  const own = planned.findIndex(({ clusters }) => clusters.length > 0);
  return planned
    .slice(0, own + 1)
    .flatMap(({ name, requireApproval }) => (requireApproval ? [name] : []));
}

test('no series of edits frees any cluster from a gate, and each edit that adds a gate counts at once', async () => {
  await holdsFor(rollouts, fc.array(rollouts, { minLength: 1, maxLength: 4 }), (first, edits) => {
    let stored = acceptedGates(undefined, first);
    for (const edit of edits) {
      const inForce = withGatesInForce(stored, edit);
      for (const cluster of FLEET) {
        const gates = gatesBefore(cluster, inForce);
        expect(gates).toEqual(expect.arrayContaining(gatesBefore(cluster, first)));
        if (gatesBefore(cluster, edit).length > 0) expect(gates).not.toEqual([]);
      }
      stored = acceptedGates(stored, edit);
    }
  });
});
