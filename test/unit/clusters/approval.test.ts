import { describe, expect, test } from 'vitest';
import { conditionsFor } from '../../../src/api/status.ts';
import { decisionOnClaim, decisionOnUpdateClaim } from '../../../src/clusters/approval/decision.ts';
import {
  approvalOriginOf,
  needsHumanApprover,
} from '../../../src/clusters/approval/foreign-approval.ts';
import {
  CLAIM_REASONS,
  statusReasonFor,
  UPDATE_CLAIM_REASONS,
} from '../../../src/clusters/approval/reasons.ts';
import {
  AUTO_APPROVAL_MESSAGE,
  AUTO_APPROVAL_REPORT,
  rejectionReport,
} from '../../../src/clusters/approval/reports.ts';

const atGeneration2 = (status) => ({ metadata: { uid: 'here', generation: 2 }, status });

test.each([
  [undefined, 'Undecided'],
  [{ phase: 'Admitted' }, 'Undecided'],
  [{ phase: 'Approved' }, 'Approved'],
  [{ phase: 'ClusterDeleted' }, 'Approved'],
  [{ phase: 'Error', approvedGeneration: 2 }, 'Approved'],
  [{ phase: 'Error', approvedGeneration: 1 }, 'Undecided'],
  [{ phase: 'Error' }, 'Undecided'],
  [{ phase: 'Rejected' }, 'Rejected'],
  [{ phase: 'Rejected', rejectedGeneration: 2 }, 'Rejected'],
  [{ phase: 'Rejected', rejectedGeneration: 1 }, 'Undecided'],
])('a ClusterClaim at generation 2 with the status %j is %s', (status, decision) => {
  expect(decisionOnClaim(atGeneration2(status))).toBe(decision);
});

test.each([
  [undefined, 'Undecided'],
  [{ phase: 'Approved', observedGeneration: 1 }, 'Approved'],
  [{ phase: 'Error', observedGeneration: 2 }, 'Error'],
  [{ phase: 'Error', observedGeneration: 1 }, 'Undecided'],
  [{ phase: 'Rejected' }, 'Rejected'],
  [{ phase: 'Rejected', observedGeneration: 1 }, 'Undecided'],
])('a ClusterUpdateClaim at generation 2 with the status %j is %s', (status, decision) => {
  expect(decisionOnUpdateClaim(atGeneration2(status))).toBe(decision);
});

describe.each([
  ['ClusterClaim', CLAIM_REASONS],
  ['ClusterUpdateClaim', UPDATE_CLAIM_REASONS],
])('status.reason of a %s', (_kind, defaults) => {
  const working = { state: 'Progressing', reason: 'Working', message: '' };
  const stalled = { state: 'Stalled', reason: 'LimitExceeded', message: 'too many' };
  const rejected = rejectionReport('too dear');
  const reasonAfter = (phase, reason, last, report = working) => {
    const conditions = last && conditionsFor(last, [], { now: '2026-01-01T00:00:00Z' });
    return statusReasonFor(atGeneration2({ phase, reason, conditions }), phase, report, defaults);
  };

  test.each([
    ['an approval', 'Approved', 'go ahead', undefined],
    ['a rejection', 'Rejected', 'too dear', rejected],
    ['an approval that overturns a rejection', 'Approved', 'ask', rejected],
    ['an automatic approval', 'Approved', AUTO_APPROVAL_MESSAGE, AUTO_APPROVAL_REPORT],
  ])('keeps the text that came with %s', (_when, phase, reason, last) => {
    expect(reasonAfter(phase, reason, last)).toBe(reason);
  });

  test.each([
    ['waiting', 'Approved', defaults.Awaiting, undefined],
    ['a rejection', 'Approved', 'too dear', rejected],
    ['an error', 'Approved', 'LimitExceeded', stalled],
    ['an automatic approval', 'Rejected', AUTO_APPROVAL_MESSAGE, AUTO_APPROVAL_REPORT],
  ])('is the default if only the phase is patched after %s', (_when, phase, reason, last) => {
    expect(reasonAfter(phase, reason, last)).toBe(defaults[phase]);
  });

  test('names the problem in the phase Error, and keeps it through a pause', () => {
    expect(reasonAfter('Error', 'go ahead', working, stalled)).toBe('LimitExceeded');
    const paused = { state: 'Paused', reason: 'Paused', message: '' };
    expect(reasonAfter('Error', 'LimitExceeded', stalled, paused)).toBe('LimitExceeded');
  });
});

test.each([
  [{}, undefined, false],
  [{}, { needsApprover: true }, true],
  [{ labels: { 'velero.io/backup-name': 'monday' } }, undefined, true],
  [{ annotations: { creator: 'someone' } }, undefined, true],
])(
  'a claim with the metadata %j and the status %j needs a person to approve it: %s',
  (metadata, status, expected) => {
    expect(needsHumanApprover({ metadata, status })).toBe(expected);
  },
);

test.each([
  ['a new claim', undefined, 'AwaitingApproval', false, { observedUID: 'here' }],
  [
    'a withdrawn approval',
    { observedUID: 'there' },
    'ApprovedElsewhere',
    false,
    { observedUID: 'here', needsApprover: true },
  ],
  [
    'a claim that was approved again',
    { needsApprover: true },
    'Checking',
    true,
    { observedUID: 'here' },
  ],
  [
    'a restored status',
    { observedUID: 'there', workflowId: 'id' },
    'AwaitingRestore',
    true,
    { observedUID: 'there' },
  ],
  [
    'a lost status',
    undefined,
    'AwaitingRestore',
    false,
    { observedUID: 'here', needsApprover: true },
  ],
])(
  'status records the origin of the approval for %s',
  (_when, status, reason, isApproved, expected) => {
    expect(approvalOriginOf(atGeneration2(status), { reason }, isApproved)).toEqual(expected);
  },
);
