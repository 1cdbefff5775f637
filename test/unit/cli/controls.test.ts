import { describe, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { annotations } from '../../../src/api/names.ts';
import { conditionsFor } from '../../../src/api/status.ts';
import { describeRetry } from '../../../src/cli/controls/controls.ts';
import { chooseSkips } from '../../../src/cli/controls/skips.ts';
import { planResume, planSkip, planUndo } from '../../../src/cli/delivery/rollout-controls.ts';

const target = { kind: distributions, key: { namespace: 'team', name: 'shop' } };

const release = (rollout, given = {}) => ({
  metadata: { generation: 1, annotations: given },
  spec: { rollout: {} },
  status: {
    observedGeneration: 1,
    copies: [{ clusters: ['a', 'b'] }],
    rollout: {
      phase: 'Progressing',
      revision: 3,
      stableRevision: 1,
      history: [
        { revision: 1, outcome: 'Good', digest: 'one' },
        { revision: 2, outcome: 'Failed', digest: 'two' },
        { revision: 3, outcome: 'Progressing', digest: 'three' },
      ],
      ...rollout,
    },
  },
});

describe('skip', () => {
  test.each([
    ['the clusters that the stage waits for', { waitingFor: ['a'] }, undefined, ['a']],
    ['the soak', { stage: 'canary', step: 'Soaking' }, undefined, ['soak/canary']],
    ['the named clusters, and not the soak', { stage: 'canary', step: 'Soaking' }, ['b'], ['b']],
  ])('chooses %s', (_, progress, named, skips) =>
    expect(chooseSkips(target, progress, named).skips).toEqual(skips),
  );

  test.each([
    ['cannot be skipped', { step: 'AwaitingApproval' }, undefined],
    ['is not waiting for any cluster', {}, undefined],
    ['has nothing to skip', { phase: 'Complete' }, ['a']],
    ['does not deliver to c', {}, ['c']],
  ])('fails with "%s"', (cause, rollout, named) =>
    expect(() => planSkip(release(rollout), target, named)).toThrow(cause),
  );

  test("keeps this revision's earlier skips, and restarts a failed rollout", () => {
    const failed = release({ phase: 'Failed' }, { [annotations.skip]: 'two/b,three/a' });
    expect(planSkip(failed, target, ['b']).annotations).toEqual({
      [annotations.skip]: 'three/a,three/b',
      [annotations.retry]: expect.any(String),
    });
  });
});

describe('undo', () => {
  test('returns to the last good revision', () => {
    expect(planUndo(release(), target).annotations[annotations.undo]).toMatch(/^3\/1\//);
  });

  test.each([
    [2, 'keeps no good revision 2; give --to-revision 1'],
    [3, 'has revision 3 in its spec'],
  ])('refuses revision %d', (revision, cause) =>
    expect(() => planUndo(release(), target, revision)).toThrow(cause),
  );
});

test.each([
  ['Failed', true, 'resumes its rollout'],
  ['Progressing', false, 'was not paused'],
  ['RolledBack', false, 'slipway retry'],
])('resume on a rollout that is %s asks for a retry: %s', (phase, retries, outcome) => {
  const patch = planResume(release({ phase }));
  expect(annotations.retry in patch.annotations).toBe(retries);
  expect(patch.outcome).toContain(outcome);
});

test.each([
  ['Stalled', 'TooManyFailures', 'will be tried again'],
  ['Progressing', 'AwaitingApproval', 'has nothing to retry. The message'],
])('retry on an object that is %s with reason %s prints "%s"', (state, reason, outcome) => {
  const conditions = conditionsFor({ state, reason, message: 'The message' }, [], { now: '' });
  expect(describeRetry(fleetUpgrades, { metadata: {}, status: { conditions } })).toBe(outcome);
});
