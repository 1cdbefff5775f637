import { expect, test } from 'vitest';
import { failAlways, stallWith, startLifecycle } from '../../support/workflows/harness.ts';

const subject = { kind: 'Peering', name: 'edge-to-core' };
const inputs = {
  consumer: { name: 'edge', state: 'Approved' },
  provider: { name: 'core', state: 'Approved' },
  deletionTimeoutSeconds: 300,
};
const READY = { state: 'Ready', reason: 'Answered', message: 'Answered' };
const peer = (clusterID, answeredBy = 'Slipway') => ({ clusterID, answeredBy });

const handshake = {
  prepareConsumer: () => ({ consumer: peer('edge'), keyFingerprint: 'key' }),
  prepareProvider: () => peer('core'),
  recordPeers: () => {},
  offerNonce: () => {},
  signOfferedNonce: () => {},
  applyTenant: () => ({ report: READY, fingerprint: 't' }),
  applyIdentity: () => ({ report: READY, fingerprint: 'i', kubeconfigSecret: 'peer/kubeconfig' }),
  tryCredential: () => ({ usesHubRoute: false }),
  applySlices: () => ({ report: READY, fingerprint: 's', slices: [{ name: 'batch' }] }),
};
const start = (activities) =>
  startLifecycle(subject, { inputs, activities: { ...handshake, ...activities } });

const startDeletion = (activities, change) =>
  startLifecycle(subject, {
    deleting: true,
    inputs: { ...inputs, deletionTimestamp: new Date().toISOString(), ...change },
    activities: {
      readRecordedConsumer: () => peer('edge'),
      cleanUpConsumer: () => {},
      cleanUpProvider: () => {},
      ...activities,
    },
  });

test('the handshake records both clusters before it creates anything, and ends with what it observed', async () => {
  const run = await start();
  expect(await run.untilEnded()).toMatchObject({ status: 'Completed' });
  expect(run.steps.slice(2)).toEqual(Object.keys(handshake).slice(2));
  expect(run.lastReport).toEqual({
    state: 'Ready',
    reason: 'Peered',
    message: 'edge has a working credential for core, and holds 1 slice',
    details: {
      kubeconfigSecret: 'peer/kubeconfig',
      slices: [{ name: 'batch' }],
      observedMembers: { tenant: 't', identity: 'i', slices: 's' },
    },
  });
});

test('a Tenant that is not answered keeps the run open, and a drift signal continues the handshake', async () => {
  const waiting = { state: 'Progressing', reason: 'AwaitingAnswer', message: 'Waiting' };
  const run = await start({ applyTenant: () => ({ report: waiting, fingerprint: 't' }) });
  expect((await run.untilReport(waiting)).details).toEqual({ observedMembers: { tenant: 't' } });
  expect(run.steps).not.toContain('applyIdentity');
  run.activities.applyTenant = handshake.applyTenant;
  await run.wake([subject.name]);
  await run.untilReport({ reason: 'Peered' });
});

test('a credential that does not work is tried again after a timer, and no slice is applied meanwhile', async () => {
  const run = await start({ tryCredential: failAlways('the certificate is unknown') });
  await run.untilReport({
    state: 'NotReady',
    reason: 'CredentialNotWorking',
    message: 'the certificate is unknown',
  });
  expect(run.steps).not.toContain('applySlices');
  run.activities.tryCredential = () => ({ usesHubRoute: true });
  await run.skipToNextTimer();
  expect((await run.untilReport({ reason: 'Peered' })).message).toContain("by the hub's own route");
});

test('a call that can never work stalls the Peering, which still records what it observed', async () => {
  const run = await start({ tryCredential: stallWith('InvalidAddress') });
  expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'InvalidAddress' });
  expect(run.lastReport.details.observedMembers).toEqual({ tenant: 't', identity: 'i' });
});

test('no step touches a member while a cluster is unavailable', async () => {
  const run = await startLifecycle(subject, {
    inputs: { ...inputs, provider: { ...inputs.provider, identityProblemReason: 'Probing' } },
    activities: { explainUnavailable: (name) => `${name} is new` },
  });
  await run.untilEnded();
  expect(run.reports).toEqual([
    { state: 'NotReady', reason: 'ClusterUnavailable', message: 'core is new' },
  ]);
});

test('a consumer that runs Liqo is cleaned up before the provider', async () => {
  let consumerOutcome;
  const run = await startDeletion({
    readRecordedConsumer: () => peer('edge', 'Liqo'),
    cleanUpConsumer: failAlways('not yet'),
    cleanUpProvider() {
      consumerOutcome = run.callsTo('cleanUpConsumer').map(({ outcome }) => outcome);
    },
  });
  await run.untilReport({ state: 'Deleting', reason: 'AwaitingCluster' });
  expect(consumerOutcome).toEqual(['failed', 'failed']);
});

test('an offline provider is waited for until the deadline, and the consumer is cleaned up at once', async () => {
  const run = await startDeletion({}, { provider: { name: 'core', state: 'Offline' } });
  await run.untilReport({ state: 'Deleting', reason: 'AwaitingCluster' });
  expect(run.steps).toEqual(['readRecordedConsumer', 'cleanUpConsumer']);
  await run.skipToNextTimer();
  await run.untilEnded();
  expect(run.released.leftBehind).toContain('core cannot be reached');
});
