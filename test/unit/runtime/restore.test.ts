import { expect, test } from 'vitest';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { gotFinalizerHere } from '../../../activities/runtime/arrival.ts';
import { isApprovedElsewhere } from '../../../src/clusters/approval/foreign-approval.ts';
import {
  differencesFrom,
  hasUnrecordedMachines,
} from '../../../src/clusters/maintenance/changes-since-backup.ts';
import { hasMissedExpiry, isRestored } from '../../../src/clusters/provisioned/state.ts';
import { digest } from '../../../src/common/digest.ts';
import { contentOf } from '../../../src/delivery/content/content.ts';
import { findMissingFromBackup, isRestoring } from '../../../src/runtime/restore.ts';

const [EARLIER, CREATED, LATER] = [1, 2, 3].map((day) => `2026-01-0${day}T00:00:00Z`);
const object = (metadata, status) => ({
  metadata: {
    namespace: 'team',
    name: 'dev',
    uid: 'here',
    creationTimestamp: CREATED,
    ...metadata,
  },
  status,
});
/** As 0.3.0 wrote it, with no UID. */
const writtenAt = (lastTransitionTime) => ({
  workflowId: 'id',
  conditions: [{ lastTransitionTime }],
});
const held = { finalizers: ['slipway.dev/discard-unfinished'] };
const noted = (annotations) => ({ ...held, annotations });
const seenAs = (value) => noted({ 'slipway.dev/seen-as': value });

test.each([
  ['is new', object({}), false],
  ['has just got its finalizer', object(seenAs('clusterclaim/team/dev here')), false],
  ['was copied from another claim', object(seenAs('clusterclaim/team/prod there')), false],
  ['was looked after here by 0.3.0', object(held, writtenAt(LATER)), false],
  ['had another UID', object(seenAs('clusterclaim/team/dev there')), true],
  [
    'had another UID, and lost its finalizer',
    object({ ...seenAs('clusterclaim/team/dev there'), finalizers: [] }),
    true,
  ],
  ['has only the finalizer', object(held), true],
  ['has a status that is older than itself', object(held, writtenAt(EARLIER)), true],
  [
    'came with a retry',
    object(noted({ 'slipway.dev/restoring': 'here 1', 'slipway.dev/retry': '1' })),
    true,
  ],
  [
    'has been retried since',
    object(noted({ 'slipway.dev/restoring': 'here 1', 'slipway.dev/retry': '2' })),
    false,
  ],
])('a claim that %s', (_case, claim, expected) => {
  expect(isRestoring(lifecycles.ClusterClaim, claim)).toBe(expected);
});

test.each([
  ['Slipway added it on this hub', 'slipway', LATER, true],
  ['Slipway added it before the backup', 'slipway', EARLIER, false],
  ['a restore tool brought it', 'velero', LATER, false],
])(
  'an object with only a finalizer is judged by who added it: %s',
  (_case, manager, time, expected) => {
    const managedFields = [{ manager, time, fieldsV1: { 'f:metadata': { 'f:finalizers': {} } } }];
    expect(gotFinalizerHere(object({ ...held, managedFields }))).toBe(expected);
  },
);

test.each([
  ['has just passed', 60, 120, false],
  ['passed hours ago', 7200, 9000, true],
  ['passed hours ago, and has been looked into since', 7200, 10, false],
])('an expiry that %s', (_case, expiredAgo, checkedAgo, isMissed) => {
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
  const cluster = {
    metadata: { annotations: { 'slipway.dev/built-at': ago(10_000) } },
    spec: { lifetimeSeconds: 10_000 - expiredAgo },
    status: { expiresAt: ago(expiredAgo), checkedAt: ago(checkedAgo) },
  };
  expect(hasMissedExpiry(cluster)).toBe(isMissed);
});

test.each([
  ['is newer than the installation', {}, undefined, EARLIER, false],
  ['is older than the installation', {}, undefined, LATER, true],
  [
    'was approved under 0.3.0, whatever its age and marks',
    { annotations: { creator: 'a' } },
    writtenAt(LATER),
    LATER,
    false,
  ],
  ['has a status from a backup of 0.3.0', {}, writtenAt(EARLIER), EARLIER, true],
  ['has a status that was written for another UID', {}, { observedUID: 'there' }, EARLIER, true],
  [
    'was restored, and approved afterwards',
    {},
    { ...writtenAt(EARLIER), observedUID: 'here' },
    EARLIER,
    false,
  ],
])(
  'the approval of a claim that %s',
  async (_case, metadata, status, creationTimestamp, isForeign) => {
    const hub = { get: async () => ({ metadata: { creationTimestamp } }) };
    expect(await isApprovedElsewhere(object(metadata, status), hub)).toBe(isForeign);
  },
);

test('a restored rollout waits for the Secret of the revision that it would roll back to', async () => {
  const spec = { resource: {}, rollout: {} };
  const history = [
    { revision: 1, digest: 'stable' },
    { revision: 2, digest: digest(contentOf({ spec })) },
  ];
  const status = { workflowId: 'id', rollout: { revision: 2, stableRevision: 1, history } };
  const distribution = { ...object(seenAs('distribution/team/dev there'), status), spec };
  const awaitedWith = (secret) =>
    findMissingFromBackup(lifecycles.Distribution, distribution, {
      get: async (_kind, { name }) => (name.endsWith('-stable') ? secret : undefined),
    });
  expect([await awaitedWith(undefined), await awaitedWith({})]).toEqual([
    expect.stringContaining('revision 1'),
    undefined,
  ]);
});

test('a restored FleetUpgrade waits for the clusters of its stages, unless it has ended', async () => {
  const annotations = { 'slipway.dev/seen-as': 'fleetupgrade/winter there' };
  const awaited = (phase) =>
    findMissingFromBackup(
      lifecycles.FleetUpgrade,
      object(
        { namespace: undefined, name: 'winter', annotations },
        { workflowId: 'id', phase, clusters: [{ names: ['canary.team'] }] },
      ),
      { list: async () => [] },
    );
  expect([await awaited('Progressing'), await awaited('Complete')]).toEqual([
    expect.stringContaining('canary.team'),
    undefined,
  ]);
});

test.each([
  ['was built here', LATER, undefined, false],
  ['was built before it was created', EARLIER, undefined, true],
  ['was restored under 0.3.0, and has been surveyed since', EARLIER, { checkedAt: LATER }, false],
  ["has its predecessor's status", EARLIER, { checkedAt: LATER, observedUID: 'there' }, true],
])('a ProvisionedCluster that %s', (_case, builtAt, status, expected) => {
  expect(isRestored(object({ annotations: { 'slipway.dev/built-at': builtAt } }, status))).toBe(
    expected,
  );
});

test('a machine that was removed, and that its platform still lists, is no sign of a restore', () => {
  const status = { machines: [], nextOrdinals: { master: 1, worker: 2 } };
  const isLater = (name) => hasUnrecordedMachines(status, [{ name, role: 'worker' }]);
  expect(['c-worker-1', 'c-worker-2'].map(isLater)).toEqual([false, true]);
});

test.each([
  ['a lost machine that was replaced', [{ isGone: true }, {}], []],
  ['an older version, which is only upgraded', [{ version: 'v1.32.3' }], []],
  ['a newer patch', [{ version: 'v1.33.5' }], ['version v1.33.5, but spec.version is v1.33.4']],
  ['another size', [{ hasOtherShape: true }], [expect.stringContaining('another size or image')]],
])('a restored cluster with %s', (_case, workers, expected) => {
  const spec = { version: 'v1.33.4', masterNum: 1, workerNum: 1 };
  const machines = workers.map((each) => ({
    name: 'w',
    role: 'worker',
    phase: 'Joined',
    version: spec.version,
    ...each,
  }));
  expect(differencesFrom(spec, machines)).toEqual(expected);
});
