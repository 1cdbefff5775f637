import { describe, expect, test } from 'vitest';
import { findIdentityProblem } from '../../../src/peering/identities/eligibility.ts';
import {
  findOverrideProblem,
  findPeerRecordProblem,
  whyUnavailable,
} from '../../../src/peering/peerings/checks.ts';
import { decideAfterFailedCleanup } from '../../../src/peering/peerings/decisions.ts';
import { findSettingsProblem, resolvePeer } from '../../../src/peering/preparation/checks.ts';
import { findRenewProblem } from '../../../src/peering/renews/eligibility.ts';
import { isGrantForged } from '../../../src/peering/slices/decisions.ts';
import { findSliceProblem } from '../../../src/peering/slices/eligibility.ts';
import { findTenantProblem } from '../../../src/peering/tenants/eligibility.ts';

test.each([
  ['is in order', {}, undefined],
  ['has no cluster ID', { consumerID: undefined }, 'InvalidClusterID'],
  ['has a label for another consumer', { peerLabel: 'other' }, 'WrongLabels'],
  ['is in another namespace', { namespace: 'default' }, 'WrongLabels'],
  ['has two tenant namespaces', { tenantNamespaces: ['other', 'own'] }, 'Ambiguous'],
  ['is the second for its consumer', { duplicateOf: 'first' }, 'Duplicate'],
])('a Tenant that %s', (_, change, reason) => {
  const inputs = {
    namespace: 'own',
    consumerID: 'edge',
    peerLabel: 'edge',
    providerID: 'core',
    tenantNamespaces: ['own'],
  };
  expect(findTenantProblem({ ...inputs, ...change })?.reason).toBe(reason);
});

test.each([
  ['is in order', {}, undefined],
  [
    'is for a slice and has no namespace',
    { type: 'ResourceSlice', remoteNamespace: undefined },
    undefined,
  ],
  [
    'is for a control plane and has no namespace',
    { remoteNamespace: undefined },
    /lacks spec.namespace;/,
  ],
  [
    'has no authParams',
    { hasApiServer: false, hasCredential: false },
    /apiServer, spec.authParams.signedCRT/,
  ],
  ['is the second for its provider', { duplicateOf: 'peer/first' }, /peer\/first is already/],
])('an Identity that %s', (_, change, message) => {
  const inputs = {
    providerID: 'core',
    type: 'ControlPlane',
    remoteNamespace: 'own',
    hasApiServer: true,
    hasCredential: true,
  };
  expect(findIdentityProblem({ ...inputs, ...change })?.message).toEqual(
    message && expect.stringMatching(message),
  );
});

describe('originals and copies', () => {
  const original = { role: 'original', namespace: 'peer', destination: 'core', linkVersion: '1' };
  const copy = {
    role: 'copy',
    namespace: 'own',
    namespacePeer: 'edge',
    consumerID: 'edge',
    providerID: 'core',
    tenantCondition: 'Active',
    hasCsr: true,
    targetFingerprint: 'digest',
  };

  test.each([
    ['an original that is in order', original, undefined, undefined],
    [
      'an original without replication labels',
      { ...original, destination: undefined },
      'MissingLabels',
      'MissingLabels',
    ],
    [
      'an original without a kubeconfig',
      { ...original, linkVersion: undefined },
      'NoIdentity',
      'NoIdentity',
    ],
    ['a copy that is in order', copy, undefined, undefined],
    [
      "a copy in another consumer's namespace",
      { ...copy, namespacePeer: 'other' },
      'WrongConsumer',
      'WrongConsumer',
    ],
    [
      'a copy whose spec names another consumer',
      { ...copy, specConsumerID: 'other' },
      'WrongConsumer',
      'WrongConsumer',
    ],
    [
      'a copy for another provider',
      { ...copy, specProviderID: 'other' },
      'WrongProvider',
      'WrongProvider',
    ],
    [
      'a copy without a Tenant',
      { ...copy, tenantCondition: undefined },
      'TenantNotFound',
      'TenantNotFound',
    ],
    [
      'a copy whose Tenant is drained',
      { ...copy, tenantCondition: 'Drained' },
      undefined,
      'TenantDrained',
    ],
    ['a copy without a CSR', { ...copy, hasCsr: false }, 'AwaitingRequest', undefined],
  ])('%s, as a slice and as a Renew', (_, inputs, asSlice, asRenew) => {
    expect([findSliceProblem(inputs)?.reason, findRenewProblem(inputs)?.reason]).toEqual([
      asSlice,
      asRenew,
    ]);
  });
});

test.each([
  ['shows the grant', { cpu: '2' }, { cpu: '2' }, 'same', false],
  ['shows more than the grant', { cpu: '3' }, { cpu: '2' }, 'same', true],
  ['shows more while the inputs are changing', { cpu: '3' }, { cpu: '2' }, 'other', false],
  ['shows resources without any grant', { cpu: '3' }, undefined, 'other', true],
])('whether a status that %s is forged', (_, shown, granted, inputsDigest, isForged) => {
  const copy = { status: { resources: shown, observedInputs: 'same' } };
  expect(isGrantForged(copy, granted && { resources: granted }, inputsDigest)).toBe(isForged);
});

describe('preparing a member', () => {
  const clusterWith = (settings) => ({
    metadata: { name: 'edge' },
    spec: { peering: { namespace: 'liqo', ...settings } },
  });
  const problem = (text) => ({
    reason: 'InvalidClusterID',
    message: expect.stringContaining(text),
  });

  test.each([
    ['takes its name', {}, [], false, { clusterID: 'edge', answeredBy: 'Slipway' }],
    [
      'takes the configured ID',
      { clusterID: 'own' },
      [],
      false,
      { clusterID: 'own', answeredBy: 'Slipway' },
    ],
    ['keeps the ID that it has', {}, ['old'], false, { clusterID: 'old', answeredBy: 'Slipway' }],
    ["keeps Liqo's ID", {}, ['old'], true, { clusterID: 'old', answeredBy: 'Liqo' }],
    ['cannot change its ID', { clusterID: 'own' }, ['old'], false, problem('can never change')],
    ['cannot have two IDs', {}, ['one', 'two'], false, problem('two cluster IDs')],
    ['cannot run Liqo without an ID', {}, [], true, problem("has Liqo's CRDs")],
    ['cannot have a reserved ID', { clusterID: 'admin' }, [], false, problem('reserved')],
  ])('a member %s', (_, settings, ids, runsLiqo, expected) => {
    const idConfigMaps = ids.map((id) => ({ metadata: { name: id }, data: { CLUSTER_ID: id } }));
    expect(resolvePeer(clusterWith(settings), { idConfigMaps, runsLiqo })).toEqual(expected);
  });

  test.each([
    [{ offer: { cpu: 4 }, apiServer: 'api.example:6443' }, undefined],
    [{ offer: { cpu: 'lots' } }, 'offer gives cpu'],
    [{ classes: [{ name: 'a' }, { name: 'b', max: { gpu: 1 } }] }, 'classes[1].max names "gpu"'],
    [{ apiServer: 'http://api.example' }, 'apiServer must be https'],
  ])('the settings %j', (settings, text) => {
    expect(findSettingsProblem(clusterWith(settings))?.message).toEqual(
      text && expect.stringContaining(text),
    );
  });
});

describe('a Peering', () => {
  const answered = { lastKeepAliveTime: '2030-01-01T00:00:00Z' };

  test.each([
    [{ state: 'Approved', ...answered }, undefined],
    [{ state: 'Approved' }, 'cannot be used'],
    [
      {
        state: 'Approved',
        ...answered,
        identityConflict: { reason: 'Duplicate', message: 'the cause' },
      },
      'cannot be used: the cause',
    ],
    [{ state: 'Offline', ...answered }, 'is offline'],
    [{ state: 'Pending' }, 'is not approved; run "slipway approve cluster/core"'],
    [{ state: 'Rejected' }, 'is rejected'],
  ])('explains a Cluster with the status %j', (status, text) => {
    expect(whyUnavailable('core', { metadata: { name: 'core' }, status })).toEqual(
      text && expect.stringContaining(text),
    );
  });

  test('may override a credential only where Slipway issues it', () => {
    const peering = { spec: { provider: 'core', apiServer: 'api.example' } };
    expect(findOverrideProblem(peering, { answeredBy: 'Slipway' })).toBeUndefined();
    expect(findOverrideProblem(peering, { answeredBy: 'Liqo' }).message).toContain(
      'remove spec.apiServer',
    );
    expect(
      findOverrideProblem({ spec: { provider: 'core' } }, { answeredBy: 'Liqo' }),
    ).toBeUndefined();
  });

  const record = {
    consumer: { clusterID: 'edge' },
    provider: { clusterID: 'core' },
    keyFingerprint: 'key',
  };

  test.each([
    ['for the first time', undefined, record, undefined],
    ['again', record, record, undefined],
    ['with the same ID', undefined, { ...record, provider: record.consumer }, 'InvalidClusterID'],
    ['with another key', record, { ...record, keyFingerprint: 'other' }, 'PeerChanged'],
    [
      'with another provider ID',
      record,
      { ...record, provider: { clusterID: 'other' } },
      'PeerChanged',
    ],
  ])('records its two clusters %s', (_, status, next, reason) => {
    expect(findPeerRecordProblem({ status }, next)?.reason).toBe(reason);
  });

  const GIVES_UP = { leftBehind: expect.any(String) };

  test.each([
    [['NotRegistered'], 0, GIVES_UP],
    [['Unavailable'], 0, { state: 'Deleting', wakeAt: 300_000 }],
    [['NotRegistered', 'Unavailable'], 0, { state: 'Deleting', wakeAt: 300_000 }],
    [['StepFailed', 'Unavailable'], 0, { state: 'Deleting', wakeAt: 5000 }],
    [['StepFailed'], 299_000, { state: 'Deleting', wakeAt: 300_000 }],
    [['StepFailed'], 300_000, GIVES_UP],
  ])(
    'decides what to do after the clean-up failures %j, %i ms after its deletion',
    (causes, now, expected) => {
      const inputs = { deletionTimestamp: new Date(0).toISOString(), deletionTimeoutSeconds: 300 };
      const failures = causes.map((cause) => ({ cause, message: cause }));
      expect(decideAfterFailedCleanup(failures, inputs, now)).toMatchObject(expected);
    },
  );
});
