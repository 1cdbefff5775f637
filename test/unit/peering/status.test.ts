import { describe, expect, test } from 'vitest';
import { peeringMarks, replicationLabelsFor } from '../../../src/api/liqo-names.ts';
import { identities, resourceSlices } from '../../../src/api/liqo.ts';
import { conditionsFor } from '../../../src/api/status.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { observeSlices } from '../../../src/peering/peerings/observed-state.ts';
import { whyNotRenewable } from '../../../src/peering/peerings/provider-abilities.ts';
import {
  toIdentityReport,
  toSlicesReport,
  toTenantReport,
} from '../../../src/peering/peerings/status.ts';
import { toOriginalRenewReport } from '../../../src/peering/renews/status.ts';
import { toOriginalSliceReport, withSliceCondition } from '../../../src/peering/slices/status.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const metadata = { namespace: 'peer', name: 'edge', generation: 2 };
const reporting = (state, reason) => ({
  observedGeneration: 2,
  conditions: conditionsFor({ state, reason, message: 'the cause' }, [], {
    now: '2030-01-01T00:00:00Z',
  }),
});
const accepted = (type, detail) => withSliceCondition({}, type, 'Accepted', detail)[0];
const denied = (type) => withSliceCondition({}, type, 'Denied', 'the cause')[0];
const GRANTED = {
  conditions: [accepted('Authentication'), accepted('Resources')],
  resources: { cpu: '1' },
};

describe('what a Peering reports about its Tenant', () => {
  const answer = { authParams: { signedCRT: 'AAAA' }, tenantNamespace: 'peer' };

  test.each([
    ['is missing', undefined, 'Progressing', 'AwaitingAnswer'],
    ['has no answer', { metadata }, 'Progressing', 'AwaitingAnswer'],
    ['was answered by Liqo', { metadata, status: answer }, 'Ready', 'Answered'],
    [
      'was answered by Slipway',
      { metadata, status: { ...answer, ...reporting('Ready', 'Active') } },
      'Ready',
      'Answered',
    ],
    [
      'was answered for an earlier spec',
      {
        metadata,
        status: { ...answer, ...reporting('Stalled', 'InvalidCSR'), observedGeneration: 1 },
      },
      'Progressing',
      'AwaitingAnswer',
    ],
    [
      'is being deleted',
      { metadata: { ...metadata, deletionTimestamp: 'now' }, status: answer },
      'Progressing',
      'AwaitingAnswer',
    ],
    [
      'has stalled',
      { metadata, status: reporting('Stalled', 'UntrustedKey') },
      'Stalled',
      'UntrustedKey',
    ],
    [
      'waits for the signer',
      { metadata, status: reporting('Progressing', 'AwaitingSigner') },
      'NotReady',
      'AwaitingSigner',
    ],
    [
      'is drained',
      { metadata, spec: { tenantCondition: 'Drained' }, status: answer },
      'NotReady',
      'Drained',
    ],
    [
      'needs no handshake',
      { metadata, spec: { authzPolicy: 'TolerateNoHandshake' } },
      'NotReady',
      'NoHandshake',
    ],
  ])('a Tenant that %s', (_, tenant, state, reason) => {
    expect(toTenantReport({ tenant })).toMatchObject({ state, reason });
  });
});

test('a Peering waits for the kubeconfig of its Identity, and quotes an Identity that has stalled', () => {
  const reportOn = (status, isKubeconfigCurrent) =>
    toIdentityReport({ identity: { metadata, status }, isKubeconfigCurrent });
  expect(reportOn(reporting('Ready', 'KubeconfigWritten'), false).state).toBe('Progressing');
  expect(reportOn(reporting('Ready', 'KubeconfigWritten'), true).state).toBe('Ready');
  expect(reportOn(reporting('Stalled', 'KeyNotFound'), true)).toEqual({
    state: 'Stalled',
    reason: 'KeyNotFound',
    message: 'Identity peer/edge: the cause',
  });
});

test.each([
  ['does not name its namespace yet', { granted: 'slice-batch' }, 'Progressing'],
  ['names its namespace', { granted: 'slice-batch', written: 'slice-batch' }, 'Ready'],
])('a granted slice whose kubeconfig %s', async (_, { granted, written }, state) => {
  const member = new MemoryServer('edge').client;
  const key = (name) => ({ namespace: 'peer', name });
  const endpoint = { server: 'https://core.invalid', credentials: { token: 'token' } };
  await member.create(resourceSlices, {
    metadata: { ...key('batch'), labels: replicationLabelsFor('core') },
    status: { ...GRANTED, phase: 'Ready' },
  });
  await member.create(identities, {
    metadata: {
      ...key('resourceslice-batch'),
      annotations: { [peeringMarks.workloadNamespace]: granted },
    },
  });
  await member.create(secrets, {
    metadata: key('kubeconfig-resourceslice-batch'),
    data: secretData({
      kubeconfig: renderKubeconfig('core', endpoint, { name: 'c', user: 'u', namespace: written }),
    }),
  });
  const readers = { consumer: { clusterID: 'edge', member }, provider: { clusterID: 'core' } };
  const observed = await observeSlices(readers, { spec: { slices: [{ name: 'batch' }] } });
  expect(toSlicesReport(observed).state).toBe(state);
});

test.each([
  ['has no status', undefined, 'AwaitingProvider', 'not answered yet'],
  ['is granted', { ...GRANTED, namespace: 'work' }, 'Granted', /^Granted cpu 1 in namespace work$/],
  [
    'is granted in part',
    {
      ...GRANTED,
      conditions: [accepted('Authentication'), accepted('Resources', 'only: this much')],
    },
    'GrantLimited',
    /^Granted cpu 1; only: this much$/,
  ],
  [
    'is granted for an earlier spec',
    { ...GRANTED, observedGeneration: 1 },
    'AwaitingProvider',
    'not answered yet',
  ],
  [
    'is denied resources',
    { conditions: [accepted('Authentication'), denied('Resources')] },
    'ResourcesDenied',
    'the cause',
  ],
  [
    'is denied both',
    { conditions: [denied('Authentication'), denied('Resources')] },
    'AuthenticationDenied',
    'the cause',
  ],
  [
    'has stalled',
    { phase: 'Stalled', reason: 'NameTaken', message: 'the cause' },
    'NotAnswered',
    'the cause',
  ],
  [
    'still has the phase of a lifted denial',
    { ...GRANTED, phase: 'NotReady', reason: 'ResourcesDenied', message: 'old' },
    'Granted',
    'cpu 1',
  ],
])('the original of a slice whose copy %s', (_, status, reason, message) => {
  expect(toOriginalSliceReport({ metadata, status })).toMatchObject({
    reason,
    message: expect.stringMatching(message),
  });
});

test("a slice's condition keeps its time while it says the same", () => {
  const before = { ...accepted('Resources'), lastTransitionTime: '2020-01-01T00:00:00Z' };
  const slice = { status: { conditions: [before] } };
  expect(withSliceCondition(slice, 'Resources', 'Accepted')).toEqual([before]);
  expect(withSliceCondition(slice, 'Resources', 'Denied')[0].lastTransitionTime).not.toBe(
    before.lastTransitionTime,
  );
});

test.each([
  ['has no status', undefined, 'Progressing', 'AwaitingProvider'],
  ['has a credential', { authParams: {} }, 'Ready', 'Answered'],
  [
    'is refused',
    { authParams: {}, ...reporting('NotReady', 'TenantDrained') },
    'NotReady',
    'Refused',
  ],
  [
    'was refused for an earlier spec',
    { ...reporting('Stalled', 'InvalidCSR'), observedGeneration: 1 },
    'Progressing',
    'AwaitingProvider',
  ],
])('the original of a Renew whose copy %s', (_, status, state, reason) => {
  expect(toOriginalRenewReport({ metadata, status })).toMatchObject({ state, reason });
});

test.each([
  [undefined, 'Progressing'],
  ['NotReady', 'Progressing'],
  ['Ready', 'Ready'],
])('a granted slice whose own workflow has reported %s', (phase, state) => {
  const slice = { metadata, status: { ...GRANTED, phase } };
  const slices = [{ name: 'batch', slice, isKubeconfigCurrent: true }];
  expect(toSlicesReport({ slices }).state).toBe(state);
});

describe('a request to renew', () => {
  const issued = { kubeconfigSecret: 'peer/kubeconfig', expiresAt: '2031-01-01T00:00:00Z' };
  const slipway = { answeredBy: 'Slipway' };
  const liqo = (liqoVersion) => ({ ...issued, provider: { answeredBy: 'Liqo', liqoVersion } });
  const obstacleFor = (status) => whyNotRenewable({ spec: { provider: 'core' }, status });

  test('is taken where Slipway has issued a certificate', () => {
    expect(obstacleFor({ ...issued, provider: slipway })).toBeUndefined();
  });

  test.each([
    ['before the handshake', undefined, 'no certificates yet'],
    ['on EKS', { ...issued, expiresAt: undefined, provider: slipway }, 'IAM access keys'],
    ['on Liqo 1.1', liqo('v1.1.2'), 'never renews'],
    ['on Liqo 1.2', liqo('v1.2.0'), 'renews each one itself'],
    ['on Liqo 2', liqo('v2.0.0'), 'renews each one itself'],
    ['on a Liqo whose version was not recorded', liqo(undefined), 'cannot tell which version'],
  ])('is refused %s', (_, status, cause) => {
    expect(obstacleFor(status)).toContain(cause);
  });
});
