// The life of an Approval, with a claim as its subject.
import { expect, onTestFinished, test, vi } from 'vitest';
import { closeIfOrphaned } from '../../../activities/runtime/approvals.ts';
import { approvals, KEPT_DECISIONS } from '../../../src/api/approval.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import {
  AUTO_APPROVAL_REPORT,
  awaitingApprovalReport,
  rejectionReport,
} from '../../../src/clusters/approval/reports.ts';
import { approvalsOn, asActivity, clientOf, sharedStepsOn } from '../../support/approvals.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const key = { namespace: 'team', name: 'dev' };
const subject = { kind: 'ClusterClaim', ...key };
const SPEC = {
  clusterName: 'dev',
  version: 'v1.34.3',
  provider: 'vSphere',
  masterNum: 1,
  workerNum: 2,
  providerVsphereSpec: { vcenterCpuNum: 8, vmPassword: 'planted' },
};
const AWAITING = awaitingApprovalReport({});

async function newClaim() {
  const server = new MemoryServer('hub');
  const hub = clientOf(server);
  const steps = sharedStepsOn(hub);
  await hub.create(clusterClaims, { metadata: key, spec: SPEC });
  const observe = () => asActivity(() => steps.prepareAndObserve(subject));
  return {
    server,
    hub,
    observe,
    async report(report) {
      const { requestDigest, inputsDigest } = await observe();
      await asActivity(() => steps.report({ ...subject, requestDigest, inputsDigest }, report));
    },
    decide: (answer) =>
      hub.patch(approvals, approvalsOn(server, 'Waiting')[0].metadata, {
        spec: { decision: { answer, by: 'someone', reason: 'CHG-1' } },
      }),
    edit: () => hub.patch(clusterClaims, key, { spec: { workerNum: 50 } }),
    patchStatus: (status) => hub.patch(clusterClaims, key, { status }, 'status'),
    status: async () => (await hub.get(clusterClaims, key)).status,
    decisions: () => approvalsOn(server, 'Closed').map(({ spec }) => spec.decision),
  };
}

async function waitingClaim() {
  const claim = await newClaim();
  await claim.report(AWAITING);
  return claim;
}

test('a waiting claim has one Approval, which shows what it asks for but not its password', async () => {
  const claim = await waitingClaim();
  await claim.report(AWAITING);
  expect(approvalsOn(claim.server)).toMatchObject([
    {
      spec: {
        summary: 'build cluster dev, v1.34.3 on vSphere, 1 master and 2 workers',
        clusters: ['dev.team'],
        diff: expect.stringContaining('vcenterCpuNum: 8'),
      },
    },
  ]);
  expect(JSON.stringify(approvalsOn(claim.server))).not.toContain('planted');
});

test('a claim that approves itself has none', async () => {
  const claim = await newClaim();
  await claim.report(AUTO_APPROVAL_REPORT);
  await claim.observe();
  expect(approvalsOn(claim.server)).toEqual([]);
});

test('an edit replaces the Approval, and one that was deleted comes back', async () => {
  const claim = await waitingClaim();
  await claim.edit();
  await claim.report(AWAITING);
  const [replaced, ...others] = approvalsOn(claim.server);
  expect([replaced.spec.summary, others]).toEqual([expect.stringContaining('50 workers'), []]);
  await claim.hub.delete(approvals, replaced.metadata);
  await claim.observe();
  expect(approvalsOn(claim.server, 'Waiting')).toMatchObject([{ spec: replaced.spec }]);
});

test.each(['Approved', 'Rejected'])(
  'the answer %s is carried into the claim, and recorded once',
  async (answer) => {
    const claim = await waitingClaim();
    await claim.decide(answer);
    await claim.observe();
    await claim.observe();
    expect(await claim.status()).toMatchObject({ phase: answer, reason: 'CHG-1' });
    expect(claim.decisions()).toMatchObject([
      { answer, by: 'someone', tookEffect: true, recordedAt: expect.any(String) },
    ]);
  },
);

test('a crash between the two writes loses nothing', async () => {
  const claim = await waitingClaim();
  await claim.decide('Approved');
  claim.server.onAnswer = ({ method }) => {
    if (method === 'PUT') throw new Error('crash');
  };
  await expect(claim.observe()).rejects.toThrow('crash');
  await claim.observe();
  expect(claim.decisions()).toMatchObject([{ by: 'someone', tookEffect: true }]);
});

test.each([
  ['edited', (claim) => claim.edit()],
  [
    'deleted and made again',
    async ({ hub }) => {
      await hub.delete(clusterClaims, key);
      await hub.create(clusterClaims, { metadata: key, spec: SPEC });
    },
  ],
])('a decision has no effect on a claim that has been %s since', async (_, change) => {
  const claim = await waitingClaim();
  await claim.decide('Approved');
  await change(claim);
  await claim.observe();
  expect((await claim.status())?.phase).not.toBe('Approved');
  expect(claim.decisions()).toMatchObject([{ tookEffect: false }]);
});

test('a decision on another kind of subject has no effect, even with the right UID', async () => {
  const claim = await waitingClaim();
  const [{ metadata }] = approvalsOn(claim.server);
  await claim.hub.patch(approvals, metadata, { spec: { subject: { kind: 'Distribution' } } });
  await claim.decide('Approved');
  await claim.observe();
  expect((await claim.status()).phase).toBe('Awaiting');
});

test('decisions in the status are recorded with an unknown name, whether or not an Approval was open', async () => {
  vi.useFakeTimers({ now: 1000, toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const claim = await waitingClaim();
  await claim.patchStatus({ phase: 'Rejected', reason: 'too big' });
  await claim.report(rejectionReport('too big'));
  // A real hub lists by name, so the later decision may come first.
  const { all } = claim.server;
  claim.server.all = (plural) => all(plural).toReversed();
  vi.setSystemTime(Date.now() + 1);
  await claim.patchStatus({ phase: 'Approved' });
  await claim.observe();
  await claim.observe();
  expect(claim.decisions()).toMatchObject([
    { answer: 'Approved', by: '(unknown)' },
    { answer: 'Rejected', by: '(unknown)', reason: 'too big' },
  ]);
});

test('when the claim is gone, its decisions stay and its open Approval goes', async () => {
  const claim = await waitingClaim();
  await claim.decide('Rejected');
  await claim.report(rejectionReport());
  await claim.edit();
  await claim.report(AWAITING);
  async function sweep() {
    for (const each of approvalsOn(claim.server)) {
      await closeIfOrphaned(claim.hub, clusterClaims, each);
    }
  }
  await sweep();
  expect(approvalsOn(claim.server)).toHaveLength(2);
  await claim.hub.delete(clusterClaims, key);
  await sweep();
  expect(approvalsOn(claim.server)).toMatchObject([{ spec: { decision: { answer: 'Rejected' } } }]);
});

test('past the limit the oldest decision goes, but never one on another kind of subject', async () => {
  const claim = await waitingClaim();
  const store = (name, kind, time) =>
    claim.hub.create(approvals, {
      metadata: {
        ...key,
        name,
        labels: { 'slipway.dev/state': 'Closed', 'slipway.dev/subject-kind': kind },
      },
      spec: { decision: { recordedAt: new Date(time).toISOString() } },
    });
  await store('release', 'Distribution', 1000);
  for (let age = 1; age <= KEPT_DECISIONS; age++) {
    await store(`old-${age}`, 'ClusterClaim', 1e9 - age * 1000);
  }
  await claim.decide('Approved');
  await claim.observe();
  const names = approvalsOn(claim.server, 'Closed').map(({ metadata }) => metadata.name);
  expect(names).toHaveLength(KEPT_DECISIONS + 1);
  expect(names).toContain('release');
  expect(names).not.toContain(`old-${KEPT_DECISIONS}`);
});
