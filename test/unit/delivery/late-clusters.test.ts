import { describe, expect, test } from 'vitest';
import { reviewLate } from '../../../src/delivery/rollouts/late-review.ts';
import { nextLookAt } from '../../../src/delivery/rollouts/next-look.ts';
import { applyRequest, revisionFor } from '../../../src/delivery/rollouts/revisions.ts';
import { rolloutPlanOf } from '../../../src/delivery/rollouts/rollout-plan.ts';

const SINCE = '2026-01-01T00:00:00Z';
const secondsLater = (seconds) => Date.parse(SINCE) + seconds * 1000;
const unhealthy = {
  outcome: 'Unhealthy',
  reason: 'Progressing',
  message: 'is not ready',
  copy: { revision: 2, applied: 'x', health: 'Progressing', unhealthySince: SINCE },
};

describe('a late cluster that is not healthy at its deadline', () => {
  const refused = { outcome: 'Refused', reason: 'NotOwned', message: '', copy: { revision: 2 } };
  const offline = { outcome: 'Offline', reason: 'ClusterOffline', copy: { revision: 2 } };
  const unanswered = { ...unhealthy, reason: 'AwaitingController' };

  test.for([
    ['goes back to what it had', 1, unhealthy, {}, 'rolled back'],
    ['goes back if it refused the revision', 1, refused, {}, 'rolled back'],
    ['stays with onFailure: Pause', 1, unhealthy, { rollsBack: false }, 'stopped'],
    ['stays if no earlier revision was good', undefined, unhealthy, {}, 'stopped'],
    ['is tolerated within maxFailures', 1, unhealthy, { maxFailures: 1 }, 'left'],
    ['has not failed while it is away', 1, offline, {}, 'left'],
    ['has not failed while its controller is silent', 1, unanswered, {}, 'left'],
    ['reports its own refusal if it never took anything', undefined, refused, {}, 'left'],
  ])('%s', ([, previousRevision, b, more, expected]) => {
    const plan = {
      stableRevision: 2,
      deadlineSeconds: 600,
      maxFailures: 0,
      rollsBack: true,
      ...more,
    };
    const late = [{ clusters: ['b'], previousRevision }];
    const { rollbacks, stopped, awaited } = reviewLate(late, { b }, plan, secondsLater(600));
    expect([rollbacks.map(({ rolledBackTo }) => rolledBackTo), stopped, awaited]).toEqual([
      expected === 'rolled back' ? [1] : [],
      expected === 'stopped' ? ['b'] : [],
      [],
    ]);
  });
});

describe('the record of late clusters', () => {
  const history = [1, 2].map((revision) => ({
    revision,
    digest: `d${revision}`,
    outcome: 'Good',
    time: SINCE,
  }));
  const complete = {
    revision: 2,
    stableRevision: 2,
    phase: 'Complete',
    passed: [],
    serial: 1,
    history,
  };

  test('gains a target that status does not know, which never gets an older revision', () => {
    const status = { rollout: complete, copies: [{ clusters: ['a'], revision: 2 }] };
    const targets = [{ name: 'a' }, { name: 'b' }];
    const spec = { maxFailures: 0, progressDeadlineSeconds: 600, onFailure: 'RollBack' };
    const plan = rolloutPlanOf(spec, status, { skips: [] }, targets);
    expect(reviewLate(plan.late, { b: unhealthy }, plan, secondsLater(600))).toMatchObject({
      late: [{ clusters: ['b'] }],
      rollbacks: [],
      stopped: ['b'],
    });
  });

  test('keeps a cluster rolled back until a retry', () => {
    const stored = {
      ...complete,
      late: [{ clusters: ['b'], rolledBackTo: 1, cause: 'it failed' }],
    };
    const dueAfter = (request) => {
      const rollout = applyRequest(stored, { digest: 'd2', now: SINCE, ...request });
      return ['a', 'b'].map((name) => revisionFor(name, undefined, rollout));
    };
    expect([dueAfter({}), dueAfter({ retry: '1' })]).toEqual([
      [2, 1],
      [2, 2],
    ]);
  });
});

test('an unhealthy cluster is looked at less and less often', () => {
  const looks = [0, 2, 5, 600].map((age) => nextLookAt(unhealthy, secondsLater(age)));
  expect(looks).toEqual([2, 4, 8, 1024].map(secondsLater));
});
