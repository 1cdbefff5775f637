import { describe, expect, test } from 'vitest';
import { failAlways, stallWith, startLifecycle } from '../../support/workflows/harness.ts';

const subjectOf = (kind) => ({ kind, cluster: 'core', namespace: 'own', name: 'edge' });
const HOUR_MS = 3600_000;
const nothing = () => {};

describe('a Tenant', () => {
  const inputs = {
    namespace: 'own',
    consumerID: 'edge',
    peerLabel: 'edge',
    providerID: 'core',
    tenantNamespaces: ['own'],
    condition: 'Active',
    requiresHandshake: true,
    usesIam: false,
  };
  const start = (change, activities, options) =>
    startLifecycle(subjectOf('Tenant'), {
      inputs: { ...inputs, ...change },
      activities: {
        verifyTenant: nothing,
        bindTenant: nothing,
        drainTenant: nothing,
        forgetTenant: nothing,
        ...activities,
      },
      ...options,
    });

  test('is verified before it gets rights, and a timer renews its certificate', async () => {
    let renewsAt = Date.now();
    const issueTenantCredential = () => {
      renewsAt += HOUR_MS;
      return { isUsable: true, renewsAt, expiresAt: renewsAt + HOUR_MS };
    };
    const run = await start({}, { issueTenantCredential });
    await run.untilReport({ state: 'Ready' });
    expect(run.steps).toEqual(['verifyTenant', 'bindTenant', 'issueTenantCredential']);
    await run.skipToNextTimer();
    await run.untilCalled('issueTenantCredential', 2);
  });

  test('gets no rights if its verification fails', async () => {
    const run = await start({}, { verifyTenant: stallWith('UntrustedKey') });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'UntrustedKey' });
    expect(run.steps).toEqual(['verifyTenant']);
  });

  test('on EKS loses its rights first, and only the step that calls AWS runs on the queue for clouds', async () => {
    const run = await start({ usesIam: true }, {}, { deleting: true });
    await run.untilEnded();
    expect(run.steps).toEqual(['drainTenant', 'forgetTenant']);
    expect(run.steps.map((name) => run.callsTo(name)[0].proxy)).toEqual(['members', 'clouds']);
  });
});

test('an Identity says so when its certificate expires', async () => {
  const expiresAt = Date.now() + HOUR_MS;
  const run = await startLifecycle(subjectOf('Identity'), {
    inputs: { providerID: 'core', type: 'ResourceSlice', hasApiServer: true, hasCredential: true },
    activities: { writeKubeconfig: () => ({ secret: 'own/kubeconfig', expiresAt }) },
  });
  await run.untilReport({ state: 'Ready', reason: 'KubeconfigWritten' });
  await run.skipToNextTimer();
  await run.untilReport({ state: 'NotReady', reason: 'Expired' });
});

describe('the original of a ResourceSlice', () => {
  const inputs = {
    role: 'original',
    namespace: 'own',
    destination: 'core',
    linkVersion: '1',
    isComplete: true,
  };
  const start = (activities, options) =>
    startLifecycle(subjectOf('ResourceSlice'), { inputs, activities, ...options });

  test('is not Ready when it is granted, but only once its trial passes, which a timer repeats', async () => {
    const granted = { state: 'Ready', reason: 'Granted', message: 'Granted cpu 1' };
    const refused = { state: 'NotReady', reason: 'CannotRunPods', message: 'exceeded quota' };
    const run = await start({
      replicateSlice: () => ({ granted, placement: { namespace: 'work' } }),
      trySlice: () => ({ ...refused, wakeAt: Date.now() + HOUR_MS }),
    });
    await run.untilReport(refused);
    expect(run.reports).not.toContainEqual(granted);
    run.activities.trySlice = (_, placed) => placed.granted;
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toMatchObject({ status: 'Completed' });
    expect(run.lastReport).toEqual(granted);
  });

  test('reports a provider that does not answer, and ends its run', async () => {
    const run = await start({ replicateSlice: failAlways('connection refused') });
    expect(await run.untilEnded()).toMatchObject({ status: 'Completed' });
    expect(run.lastReport).toEqual({
      state: 'NotReady',
      reason: 'ProviderUnavailable',
      message: 'connection refused',
    });
  });

  test('stalls if its name is taken on the provider', async () => {
    const run = await start({ replicateSlice: stallWith('NameTaken') });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'NameTaken' });
  });

  test('is released even if its copy cannot be deleted', async () => {
    const run = await start(
      { deleteSliceCopy: failAlways('connection refused') },
      { deleting: true },
    );
    await run.untilEnded();
    expect(run.released.leftBehind).toMatch(/stays on the provider: connection refused/);
  });
});

describe('a copy', () => {
  const inputs = {
    role: 'copy',
    namespace: 'own',
    namespacePeer: 'edge',
    consumerID: 'edge',
    providerID: 'core',
    tenantCondition: 'Active',
  };

  test('of a slice gets no resources until the signer has given it a certificate', async () => {
    const run = await startLifecycle(subjectOf('ResourceSlice'), {
      inputs: { ...inputs, hasCsr: true },
      activities: {
        authenticateSlice: () => ({ isUsable: false, delayCause: 'nothing signs it' }),
        grantSlice: () => ({ state: 'Ready', reason: 'Granted', message: 'Granted' }),
      },
    });
    await run.untilReport({ state: 'Progressing', reason: 'AwaitingSigner' });
    expect(run.steps).not.toContain('grantSlice');
    run.activities.authenticateSlice = () => ({ isUsable: true });
    await run.skipToNextTimer();
    await run.untilReport({ reason: 'Granted' });
  });

  test('of a Renew waits until the credential that it names has changed', async () => {
    const run = await startLifecycle(subjectOf('Renew'), {
      inputs: { ...inputs, targetFingerprint: 'old' },
      activities: { answerRenew: () => false },
    });
    await run.untilReport({ state: 'Progressing', reason: 'AwaitingCertificate' });
    run.activities.answerRenew = () => true;
    await run.patchInputs({ targetFingerprint: 'new' });
    await run.untilReport({ state: 'Ready', reason: 'Answered' });
  });
});
