import { describe, expect, test } from 'vitest';
import { conditionsFor } from '../../../src/api/status.ts';
import { describeOutage } from '../../../src/clusters/maintenance/outage.ts';
import { dueWorkOf } from '../../../src/clusters/provisioned/due-work.ts';
import { restoreApprovalRules } from '../../../src/clusters/recovery/approval-rules.ts';
import { shouldRestart } from '../../../src/clusters/recovery/caches.ts';
import { effectsOf } from '../../../src/clusters/recovery/effects.ts';
import {
  beginRecovery,
  replaceFailedMaster,
  restoredVersionOf,
} from '../../../src/clusters/recovery/plan.ts';

const VERSION = 'v1.34.3';
const SNAPSHOT = { id: '20300101-060000-abcd', time: '2030-01-01T06:00:00Z', version: VERSION };
const REQUEST = `${SNAPSHOT.id}/1`;

const machine = (name, more) => ({
  name: `dev-${name}`,
  role: name.split('-')[0],
  phase: 'Joined',
  version: VERSION,
  joinedAt: '2029-01-01T00:00:00Z',
  ...more,
});

const clusterWith = (status, request = REQUEST) => ({
  metadata: {
    name: 'dev',
    namespace: 'team',
    uid: 'u1',
    annotations: { 'slipway.dev/restore-snapshot': request },
  },
  spec: { clusterName: 'dev', version: VERSION, accountName: 'aws' },
  status: { machines: [machine('master-0'), machine('worker-0')], ...status },
});

const effects = (cluster, more) =>
  effectsOf({
    cluster,
    request: REQUEST,
    snapshot: SNAPSHOT,
    version: VERSION,
    isReachable: false,
    now: Date.parse('2030-01-02T09:30:00Z'),
    ...more,
  });

describe('an outage', () => {
  const masters = [0, 1, 2].map((index) => machine(`master-${index}`));
  const outage = (instances, more) =>
    describeOutage({
      cluster: clusterWith({ machines: masters }),
      hasBackups: true,
      instances,
      cause: 'refused',
      ...more,
    });

  test.each([
    ['all masters exist', masters, 'Unreachable'],
    ['one of three is gone', masters.slice(1), 'Unreachable'],
    ['the platform does not answer', undefined, 'Unreachable'],
    ['two of three are gone', masters.slice(2), 'QuorumLost'],
  ])('offers the restore when %s', (_when, instances, reason) => {
    expect(outage(instances)).toEqual({
      reason,
      message: expect.stringContaining('"slipway restore provisionedcluster/dev -n team"'),
    });
  });

  test('offers no restore to a cluster without backups', () => {
    expect(outage([], { hasBackups: false }).message).toMatch(
      /^(?!.*slipway restore).*no spec.backups/,
    );
  });
});

test('a cluster whose last step ran out of retries gets a health check before a refresh', () => {
  const conditions = conditionsFor(
    { state: 'Stalled', reason: 'RetriesExhausted', message: '' },
    [],
    {},
  );
  expect(dueWorkOf(clusterWith({ conditions }), {})).toMatchObject({
    needsRefresh: true,
    mayBeDown: true,
  });
});

test.each([
  ['the present patch of its minor', 'v1.34.0', ['v1.34.0', VERSION], VERSION],
  ['its own version after an upgrade', 'v1.33.2', ['v1.33.2', 'v1.33.4', VERSION], 'v1.33.2'],
  ['another patch if its image is gone', 'v1.33.2', ['v1.33.4', VERSION], 'v1.33.4'],
  ['nothing without an image of its minor', 'v1.33.2', [VERSION], undefined],
])('a snapshot is restored on %s', (_case, version, available, expected) => {
  const choose = () => restoredVersionOf(clusterWith(), { ...SNAPSHOT, version }, available);
  if (expected) expect(choose()).toBe(expected);
  else expect(choose).toThrow(/needs a master on v1.33/);
});

describe('the approval of a restore', () => {
  test('says how much would be lost, and which workers', () => {
    const late = machine('worker-1', { joinedAt: '2030-01-01T07:00:00Z' });
    const { summary, details } = effects(
      clusterWith({
        machines: [machine('master-0'), machine('worker-0'), late],
        outage: { unreachableSince: '2030-01-01T08:15:00Z' },
      }),
    );
    expect(summary).toContain('since 2030-01-01T06:00:00Z (2 hours, 15 minutes until the outage)');
    expect(details).toMatch(/newer than the snapshot: dev-worker-1\.\nWorkers that stay: 1\./);
    expect(effects(clusterWith(), { isReachable: true }).summary).toMatch(
      /the running cluster .*1 day, 3 hours, 30 minutes until this request/,
    );
  });

  test('promises nothing about a worker whose age the hub has forgotten', () => {
    const { summary, details } = effects(
      clusterWith({ machines: [machine('worker-0', { joinedAt: undefined })] }),
    );
    expect(summary).toContain('up to 1 machine');
    expect(details).toMatch(/if the snapshot lacks them: dev-worker-0\.\nWorkers that stay: 0/);
  });

  test('holds as time passes, and not for a cluster that is back, has other masters or another spec.version, or is a copy', () => {
    const cluster = clusterWith();
    const { change } = effects(cluster);
    expect(effects(cluster, { now: Date.parse('2031-01-01') }).change).toBe(change);
    const others = [
      effects(cluster, { isReachable: true }),
      effects({ ...cluster, spec: { ...cluster.spec, version: 'v1.35.0' } }),
      effects(clusterWith({ machines: [machine('master-1'), machine('worker-0')] })),
      effects({ ...cluster, metadata: { ...cluster.metadata, uid: 'u2' } }),
    ];
    expect(others.map((other) => other.change)).not.toContain(change);
  });

  test('counts only for the request and the effects that it showed', () => {
    const restoreRequest = { id: REQUEST, state: 'Awaiting', effects: { change: 'c1' } };
    const decide = (cluster, change) =>
      restoreApprovalRules.statusAfter(
        cluster,
        { topic: 'Restore', change },
        { answer: 'Approved' },
      );
    expect(decide(clusterWith({ restoreRequest }), 'c1').restoreRequest.state).toBe('Approved');
    expect(decide(clusterWith({ restoreRequest }), 'c0')).toBeUndefined();
    expect(decide(clusterWith({ restoreRequest }, 'latest/2'), 'c1')).toBeUndefined();
  });
});

describe('a restore that has begun', () => {
  const recovery = { request: REQUEST, clusterUID: 'u1', snapshot: SNAPSHOT, version: 'v1.33.4' };
  const machines = [
    machine('master-4'),
    machine('worker-0', { version: 'v1.33.4' }),
    machine('worker-1'),
    machine('worker-2', { version: 'v1.33.4', phase: 'Booting' }),
  ];
  const status = beginRecovery(clusterWith({ machines }), recovery, { master: 'large' });
  const phasesIn = (fields) => fields.machines.map(({ name, phase }) => `${name} ${phase}`);

  test('removes the masters, and the workers that are newer or still joining', () => {
    expect(phasesIn(status)).toEqual([
      'dev-master-4 Removing',
      'dev-master-5 Planned',
      'dev-worker-0 Joined',
      'dev-worker-1 Removing',
      'dev-worker-2 Removing',
    ]);
    expect(status).toMatchObject({
      controlPlaneVersion: 'v1.33.4',
      recovery: { master: 'dev-master-5' },
    });
  });

  test('uses no name again, even if status has been lost', () => {
    const cluster = clusterWith({ machines: [] });
    cluster.metadata.annotations['slipway.dev/built-at'] = '2030-01-01T00:00:00Z';
    const begun = beginRecovery(cluster, { ...recovery, startedAt: '2030-01-01T01:00:00Z' }, {});
    expect(begun.recovery.master).toBe('dev-master-160');
  });

  test('gets a master of a new name only if the first has failed', () => {
    expect(replaceFailedMaster(clusterWith(status), status.recovery, {})).toEqual({});
    const failed = { ...status, machines: [{ ...status.machines[1], phase: 'Failed' }] };
    expect(phasesIn(replaceFailedMaster(clusterWith(failed), status.recovery, {}))).toEqual([
      'dev-master-5 Removing',
      'dev-master-6 Planned',
    ]);
  });

  test('goes on for the same object, and not for a copy from a backup of the hub', () => {
    const cluster = clusterWith(status);
    expect(dueWorkOf(cluster, {}).restore).toMatchObject({
      isRunning: true,
      hasOpenRequest: false,
    });
    cluster.metadata.uid = 'u2';
    expect(dueWorkOf(cluster, {}).restore).toMatchObject({
      isRunning: false,
      hasClosedRequest: true,
    });
  });
});

test.each([
  ['a DaemonSet with a ServiceAccount', 'DaemonSet', 'kube-proxy', true],
  ['a ReplicaSet with the default one', 'ReplicaSet', 'default', false],
  ['a Job', 'Job', 'migrate', false],
  ['no controller', undefined, 'operator', false],
])(
  'where caches may be stale, the Pod of %s is restarted or not',
  (_case, kind, serviceAccountName, expected) => {
    const pod = {
      metadata: { ownerReferences: kind && [{ kind, controller: true }] },
      spec: {
        serviceAccountName,
        volumes: [{ projected: { sources: [{ serviceAccountToken: {} }] } }],
      },
    };
    expect(shouldRestart(pod)).toBe(expected);
  },
);
