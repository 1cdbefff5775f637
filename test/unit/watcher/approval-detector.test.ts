import { expect, test } from 'vitest';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { openApprovals } from '../../../src/api/approval.ts';
import { clusterApprovalRules } from '../../../src/members/cluster/approval-rules.ts';
import { newApproval } from '../../../src/runtime/approvals/objects.ts';
import { ApprovalDetector } from '../../../workers/watcher/approval-detector.ts';

const cluster = (state, uid = 'first') => ({
  metadata: { name: 'edge', uid, generation: 1 },
  status: { state },
});
const pending = cluster('Pending');
const open = newApproval('Cluster', pending, clusterApprovalRules.requestOf(pending), '');
const decided = {
  ...open,
  spec: { ...open.spec, decision: { answer: 'Approved', by: 'someone' } },
};

function detectorFor(subjects, approvals) {
  const actions = [];
  const detector = new ApprovalDetector(undefined, {
    lifecycles: [lifecycles.Cluster],
    cache: {
      objects: (kind) => new Map((kind === openApprovals ? approvals : subjects).entries()),
    },
    signaller: { wake: (subject) => actions.push(subject) },
    queue: { add: () => actions.push('close') },
  });
  return { detector, actions };
}

const EDGE = { kind: 'Cluster', name: 'edge' };

test('a decision wakes its subject at once, and a new request does not', () => {
  const { detector, actions } = detectorFor([], []);
  detector.onChange(open);
  expect(actions).toEqual([]);
  detector.onChange(decided);
  expect(actions).toEqual([EDGE]);
});

test.each([
  ['nothing while an Approval waits', [pending], [open], []],
  ['nothing for a subject that asks for none', [cluster('Approved')], [], []],
  ['a wake for a missing Approval', [pending], [], [EDGE]],
  ['a wake for one that is left over', [cluster('Approved')], [open], [EDGE]],
  ['a wake for a decision that was missed', [pending], [decided], [EDGE]],
  ['the closing of one whose subject is gone', [], [open], ['close']],
  [
    'the closing of one whose subject was replaced',
    [cluster('Approved', 'second')],
    [open],
    ['close'],
  ],
])('a resync brings %s', (_, subjects, approvals, expected) => {
  const { detector, actions } = detectorFor(subjects, approvals);
  detector.resync();
  expect(actions).toEqual(expected);
});
