// The health of a whole copy, on a member in memory.
import { describe, expect, test } from 'vitest';
import { fetchCopyHealth, mayPruneNow } from '../../../activities/delivery/sync/copy-health.ts';
import { healthChecksSpec } from '../../../src/api/health-checks.ts';
import { findHealthCheckProblem } from '../../../src/delivery/health/custom-checks.ts';
import { fingerprintOf } from '../../../src/delivery/health/fingerprint.ts';
import { checkHealth, lacksAnswer } from '../../../src/delivery/health/health.ts';
import { quote } from '../../../src/delivery/health/pod-problems.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const LONG_AGO = '2020-01-01T00:00:00Z';
const metadata = {
  namespace: 'team',
  name: 'web',
  uid: 'web',
  generation: 2,
  resourceVersion: '1',
};
const widget = (status) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata, status });
const condition = (type, status, more) => ({ conditions: [{ type, status, ...more }] });
const conditions = (statuses, more) => ({
  conditions: Object.entries(statuses).map(([type, status]) => ({ type, status, ...more })),
});
const deployment = (status) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata,
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: { spec: { containers: [] } },
  },
  status: { observedGeneration: 2, replicas: 1, updatedReplicas: 1, ...status },
});

const crd = (properties) => ({
  'customresourcedefinitions//widgets.example.com': {
    spec: {
      group: 'example.com',
      versions: [
        { name: 'v1', schema: { openAPIV3Schema: { properties: { status: { properties } } } } },
      ],
    },
  },
});
const PROMISING = crd({ conditions: { type: 'array' } });

let serial = 0;

/** The health of `lives` on a member that also holds `stored`, with the paths that were read. */
async function healthOf(
  lives,
  {
    stored = {},
    spec,
    status,
    copy,
    onRequest,
    namespace = 'team',
    signal = new AbortController().signal,
  } = {},
) {
  const member = new MemoryServer(`member-${serial++}`);
  for (const [key, object] of Object.entries(stored)) member.objects.set(key, object);
  const paths = [];
  member.onRequest = async (request) => {
    paths.push(request.path);
    onRequest?.(request);
  };
  const owner = {
    metadata: { namespace, name: 'web' },
    spec: { rollout: { progressDeadlineSeconds: 600 }, ...spec },
    status,
  };
  const release = {
    scope: { object: owner, assignmentOf: () => ({ copy: copy ?? {} }) },
    copyScope: { member: member.client, cluster: { metadata: { name: 'a' } }, signal },
    objects: lives,
    isRepeat: copy !== undefined,
  };
  const results = lives.map((live) => ({ object: live, live, check: checkHealth(live, live) }));
  const health = await fetchCopyHealth(release, results);
  return { ...health, paths, mayPrune: mayPruneNow(owner, health) };
}

describe('a custom resource whose schema promises conditions', () => {
  const defaulted = condition('Accepted', 'Unknown', {
    lastTransitionTime: '1970-01-01T00:00:00Z',
  });

  test.for([
    ['no status', undefined],
    ['a status without conditions', { phase: 'New' }],
    ['the default generation', { observedGeneration: -1 }],
    ['default conditions', defaulted],
    ['an answer to its earlier spec', condition('Ready', 'True', { observedGeneration: 1 })],
  ])('waits for its controller while it has %s', async ([, status]) => {
    expect(await healthOf([widget(status)], { stored: PROMISING })).toMatchObject({
      health: 'Progressing',
      reason: 'AwaitingController',
      why: expect.stringMatching(/^Widget team\/web .*spec\.healthChecks/),
    });
  });

  test.for([
    ['Healthy', condition('Ready', 'True')],
    ['Healthy', { observedGeneration: 2 }],
    ['Progressing', condition('Ready', 'False')],
    ['Progressing', condition('Available', 'False')],
    ['Progressing', { observedGeneration: 1, ...condition('Ready', 'False') }],
    ['Healthy', conditions({ Ready: 'True', Synced: 'True', Paused: 'False' })],
    ['Progressing', conditions({ Synced: 'False' })],
    ['Progressing', conditions({ Ready: 'True', Synced: 'False' })],
    ['Progressing', conditions({ Available: 'True', Reconciled: 'False' })],
    ['Progressing', conditions({ Installed: 'True', Healthy: 'Unknown' })],
    ['Progressing', conditions({ Programmed: 'True', Accepted: 'False' })],
    ['Degraded', condition('Stalled', 'True')],
  ])('is %s, and costs no request, with %j', async ([health, status]) => {
    const found = await healthOf([widget(status)], { stored: PROMISING });
    expect([found.health, found.reason, found.paths]).toEqual([health, undefined, []]);
  });

  test('wakes its owner when the controller answers, and not when only a time changes', () => {
    const [none, first, second] = [
      undefined,
      condition('Ready', 'True', { lastHeartbeatTime: '1' }),
      condition('Ready', 'True', { lastHeartbeatTime: '2' }),
    ].map((status) => fingerprintOf(widget(), widget(status)).health);
    expect([none === first, first === second]).toEqual([false, true]);
  });

  test('does not hide a workload that fails', async () => {
    const { reason, why } = await healthOf([widget(), deployment()], { stored: PROMISING });
    expect([reason, why]).toEqual([undefined, expect.stringMatching(/^Deployment/)]);
  });

  test('has no deadline once it is overdue, and a late answer gets a new one', async () => {
    const sinceAfter = async (live, unhealthySince) =>
      (
        await healthOf([live], {
          stored: PROMISING,
          copy: { health: 'Progressing', unhealthySince },
        })
      ).unhealthySince;
    expect(await sinceAfter(widget(), LONG_AGO)).toBeUndefined();
    expect(await sinceAfter(widget(), undefined)).toBeUndefined();
    expect(await sinceAfter(widget(condition('Ready', 'False')), undefined)).toBeDefined();
  });
});

describe('a route of the Gateway API', () => {
  const stored = crd({ parents: { items: { properties: { conditions: { type: 'array' } } } } });
  const parent = (observedGeneration, statuses) =>
    conditions({ Accepted: 'True', ResolvedRefs: 'True', ...statuses }, { observedGeneration });
  const refused = { Accepted: 'False' };

  test.for([
    ['without an answer', [], 'AwaitingController'],
    ['that was accepted before its edit', [parent(1)], 'AwaitingController'],
    ['that one of its parents refuses', [parent(2), parent(2, refused)], 'Progressing'],
    ['to a missing Service', [parent(2, { ResolvedRefs: 'False' })], 'Progressing'],
    ['that only a former parent refused', [parent(1, refused), parent(2)], 'Healthy'],
  ])('%s', async ([, parents, expected]) => {
    const { health, reason = health } = await healthOf([widget({ parents })], { stored });
    expect(reason).toBe(expected);
  });
});

test.for([
  ['networking.istio.io/v1', 'VirtualService', false],
  ['security.istio.io/v1', 'PeerAuthentication', false],
  ['aws.upbound.io/v1beta1', 'ProviderConfig', false],
  ['helm.m.crossplane.io/v1beta1', 'ClusterProviderConfig', false],
  ['s3.aws.upbound.io/v1beta1', 'Bucket', true],
  ['install.istio.io/v1alpha1', 'IstioOperator', true],
])('whether %s %s must be answered by a controller: %s', ([apiVersion, kind, expected]) => {
  expect(lacksAnswer({ apiVersion, kind }, { metadata })).toBe(expected);
});

test('custom resources that promise no conditions are healthy, after one read of their CRD', async () => {
  const { health, paths } = await healthOf([widget(), widget()], { stored: crd({}) });
  expect([health, paths.filter((path) => path.includes('definitions')).length]).toEqual([
    'Healthy',
    1,
  ]);
});

describe('a pending claim', () => {
  const claim = (annotations) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { ...metadata, annotations },
    spec: { storageClassName: 'disk' },
    status: { phase: 'Pending' },
  });
  const wanted = claim({ 'volume.kubernetes.io/selected-node': 'node-1' });

  test.for([
    ['waits for its first Pod', claim(), 'WaitForFirstConsumer', 'Healthy'],
    ['has a Pod, and no volume', wanted, 'WaitForFirstConsumer', 'Progressing'],
    ['should bind at once', claim(), 'Immediate', 'Progressing'],
    ['names a missing class', claim(), undefined, 'Progressing'],
  ])('that %s', async ([, live, volumeBindingMode, health]) => {
    const stored = volumeBindingMode ? { 'storageclasses//disk': { volumeBindingMode } } : {};
    expect((await healthOf([live], { stored })).health).toBe(health);
  });

  test('wakes its owner when a Pod asks for it', () => {
    expect(fingerprintOf(wanted, wanted).health).not.toBe(fingerprintOf(wanted, claim()).health);
  });
});

describe('spec.healthChecks', () => {
  const checks = (fields) => [{ apiVersion: 'example.com/v2', kind: 'Widget', ...fields }];
  const judge = (fields, status, more) =>
    healthOf([widget(status)], {
      stored: PROMISING,
      spec: { healthChecks: checks(fields) },
      ...more,
    });
  const problemOf = async (healthChecks) =>
    (await findHealthCheckProblem({ metadata, spec: { healthChecks } }))?.message;

  test.for([
    [{ inProgress: 'true', failed: 'true', current: 'true' }, {}, 'Progressing'],
    [{ inProgress: 'false', failed: 'true', current: 'true' }, {}, 'Degraded'],
    [{ current: 'false' }, {}, 'Progressing'],
    [{ current: 'true' }, undefined, 'Healthy'],
    [{ current: 'true' }, { observedGeneration: -1 }, 'Healthy'],
    [{ current: 'true' }, { observedGeneration: 1, ...condition('Ready', 'False') }, 'Progressing'],
    [{ current: 'status.ready + 1 == metadata.generation' }, { ready: 1 }, 'Healthy'],
    [{ current: "kind.lowerAscii().matches('^wid') && type(dyn(1)) == int" }, {}, 'Healthy'],
    [{ current: '!has(status.x) ? -1 < size([1][0] in [1] ? "a" : "") : false' }, {}, 'Healthy'],
    [
      { current: "status.conditions.filter(c, c.type == 'Up').all(c, c.status == 'True')" },
      condition('Up', 'True'),
      'Healthy',
    ],
  ])('%j with the status %j is %s', async ([fields, status, health]) => {
    const found = await judge(fields, status);
    expect([found.health, found.reason]).toEqual([health, undefined]);
  });

  test.for([
    { observedGeneration: 1 },
    { observedGeneration: '1' },
    { observedGeneration: -1, phase: 'New' },
  ])('the outdated status %j neither passes nor fails', async (status) => {
    expect((await judge({ current: 'true' }, status)).reason).toBe('AwaitingController');
  });

  test('a try that runs out of time stops waiting for its checks, and does not blame the member', async () => {
    const deadline = new AbortController();
    const judging = judge({ current: 'true' }, {}, { signal: deadline.signal });
    deadline.abort();
    await expect(judging).rejects.toMatchObject({ name: 'RetryLater', reason: 'Delivering' });
  });

  test.for([
    ['v1', false],
    ['/v1', false],
    ['example.com/v1', true],
  ])('whether one may read a Secret of %s: %s', ([apiVersion, isAccepted]) => {
    const check = { apiVersion, kind: 'Secret', current: 'true' };
    expect(healthChecksSpec.healthChecks.safeParse([check]).success).toBe(isAccepted);
  });

  const doubled = (times) =>
    `['ab'].all(s, ${'[s + s].all(s, '.repeat(times)}size(s) > 0${')'.repeat(times)})`;

  test.for([
    ['status.phase == 1', 'field not found: phase'],
    ['spec.size == 1', 'a field that the object lacks'],
    ['metadata.name', 'neither true nor false'],
    [doubled(28), 'too large'],
  ])('an expression that cannot be evaluated proves nothing (%#)', async ([current, cause]) => {
    expect(await judge({ current }, {})).toMatchObject({
      health: 'Progressing',
      reason: 'InvalidHealthCheck',
      why: expect.stringMatching(`spec.healthChecks\\[0\\].current: .*${cause}`),
    });
  });

  test("an endless expression is stopped, and meanwhile the event loop and other teams' checks go on", async () => {
    const current = 'status.l.all(a, status.l.all(b, status.l.all(c, status.l.all(d, true))))';
    const l = Array.from({ length: 1000 }, (_, index) => index);
    const ended = [];
    const first = judge({ current: 'true' }, {});
    const endless = [1, 2, 3].map(() =>
      judge({ current }, { l }).finally(() => ended.push('endless')),
    );
    await Promise.all([first, judge({ current: 'true' }, {}, { namespace: 'other' })]);
    expect(ended).toEqual([]);
    for (const { why } of await Promise.all(endless)) expect(why).toContain('takes more than 1 s');
  });

  test.for([
    [
      checks({ failed: 'status.phase ==', current: 'true' }),
      /\[0\]\.failed is not valid CEL: at 1:/,
    ],
    [checks({ current: 'ready(status)' }), /\[0\]\.current .* no function ready/],
    [checks({ current: 'status.?phase.hasValue()' }), /use has\(\)/],
    [
      [...checks({ current: 'true' }), ...checks({ current: 'true' })],
      /\[1\] is for the same kind/,
    ],
  ])('a mistake is named without an object to check (%#)', async ([healthChecks, message]) => {
    expect(await problemOf(healthChecks)).toMatch(message);
  });
});

describe('a workload that is not healthy says why', () => {
  const pod = (status, owner = 'web-5d8f') => ({
    'pods/team/web-1': {
      metadata: {
        namespace: 'team',
        name: 'web-1',
        ownerReferences: [{ kind: 'ReplicaSet', name: owner }],
      },
      status,
    },
  });
  const waiting = (reason, more) => ({
    containerStatuses: [{ name: 'main', state: { waiting: { reason } }, ...more }],
  });
  const event = (reason, message, lastTimestamp = LONG_AGO) => ({
    [`events/team/${reason}`]: {
      metadata: { namespace: 'team' },
      type: 'Warning',
      reason,
      message,
      lastTimestamp,
    },
  });
  const crashed = {
    lastState: { terminated: { exitCode: 137, reason: 'OOMKilled', message: 'hunter2' } },
  };
  const unschedulable = condition('PodScheduled', 'False', {
    reason: 'Unschedulable',
    message: '0/3 nodes',
  });
  const password = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { key: 'hunter2' } };

  test.for([
    [
      {
        ...pod(waiting('ImagePullBackOff')),
        ...event('Failed', 'not\nfound', '2021-01-01T00:00:00Z'),
        ...event('Old', ''),
      },
      ': Pod web-1 is in ImagePullBackOff (last Event: Failed: not found)',
    ],
    [
      pod(waiting('CrashLoopBackOff', crashed)),
      ': Pod web-1 is in CrashLoopBackOff, after container main ended with exit code 137 (OOMKilled)',
    ],
    [pod(unschedulable), ': Pod web-1 is Unschedulable (0/3 nodes)'],
    [
      { ...pod({ phase: 'Running' }), ...event('Unhealthy', 'Readiness probe failed: token=abc') },
      ': Pod web-1 is not ready (last Event: Unhealthy: Readiness probe failed)',
    ],
    [
      { ...pod({}), ...event('Failed', 'bad value hunter2') },
      ': Pod web-1 has not started (last Event: Failed: bad value ***)',
    ],
    [event('FailedCreate', 'exceeded quota'), ': last Event: FailedCreate: exceeded quota'],
    [pod(waiting('ImagePullBackOff'), 'other-5d8f'), ''],
  ])('from its own namespace, in at most three requests (%#)', async ([stored, explanation]) => {
    const { why, paths } = await healthOf([password, deployment()], { stored });
    expect(why).toBe(`Deployment team/web has 0 of 1 replicas available`.concat(explanation));
    expect(paths.length).toBeLessThanOrEqual(3);
    expect(paths.filter((path) => !path.startsWith('/api/v1/namespaces/team/'))).toEqual([]);
  });

  test.for([
    [5000, 'bad value ***'],
    [50_000, 'a message that is too long to quote'],
  ])('without any part of a secret of %i characters', ([length, expected]) => {
    const key = 'k'.repeat(length);
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { key } };
    expect(quote(`bad value ${key}`, [secret])).toBe(expected);
  });

  test('when its ReplicaSet cannot create a Pod', async () => {
    const failure = condition('ReplicaFailure', 'True', {
      reason: 'FailedCreate',
      message: 'no account',
    });
    expect((await healthOf([deployment(failure)])).why).toContain('(FailedCreate: no account)');
  });

  test('but a healthy one costs no request, and Pods that cannot be read hide no health', async () => {
    expect((await healthOf([deployment({ availableReplicas: 1 })])).paths).toEqual([]);
    const onRequest = () => {
      throw new ApiError(403, {});
    };
    expect((await healthOf([deployment()], { onRequest })).health).toBe('Progressing');
  });
});

describe('pruning', () => {
  const overdue = { unhealthySince: LONG_AGO };
  const inPhase = (phase, more) => ({ rollout: { phase, ...more } });
  const late = [{ clusters: ['a'], rolledBackTo: 1 }];

  test.for([
    ['without a rollout', { spec: { rollout: undefined } }, true],
    ['in a rollout', { status: inPhase('Progressing'), copy: overdue }, false],
    [
      'after a failure that was not rolled back',
      { status: inPhase('Failed'), copy: overdue },
      false,
    ],
    ['early in a rollback', { status: inPhase('RollingBack') }, false],
    ['at the deadline of a rollback', { status: inPhase('RollingBack'), copy: overdue }, true],
    ['at that of a late cluster', { status: inPhase('Complete', { late }), copy: overdue }, true],
  ])('of an unhealthy copy %s', async ([, options, mayPrune]) => {
    expect((await healthOf([deployment()], options)).mayPrune).toBe(mayPrune);
  });
});
