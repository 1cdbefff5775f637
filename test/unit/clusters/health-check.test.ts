import { describe, expect, test } from 'vitest';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import {
  formatMadeAs,
  observedStateOf,
  observeMachine,
} from '../../../src/clusters/maintenance/health-check.ts';
import { healthStatusAfter } from '../../../src/clusters/maintenance/health-status.ts';
import { nextAction } from '../../../src/clusters/maintenance/planner.ts';
import { DAY_MS } from '../../../src/common/time.ts';

const VERSION = 'v1.32.3';
const NOW = Date.parse('2030-01-01T00:00:00Z');
const MINUTE_MS = 60_000;
const at = (offsetMs) => timestamp(new Date(NOW + offsetMs));
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };

/** A healthy cluster with one master and `workers` workers. Each machine's Node has the machine's name. */
function healthy(workers = 4) {
  const names = ['c-master-0', ...Array.from({ length: workers }, (_, i) => `c-worker-${i}`)];
  const machines = names.map((name) => ({
    name,
    role: name.split('-')[1],
    phase: 'Joined',
    providerID: `id-${name}`,
    nodeName: name,
  }));
  return {
    cluster: { spec: { version: VERSION, masterNum: 1, workerNum: workers }, status: { machines } },
    live: {
      nodes: names.map((name) => ({
        metadata: { name, creationTimestamp: at(-DAY_MS) },
        spec: { providerID: `id-${name}` },
        status: { ...READY, nodeInfo: { kubeletVersion: VERSION } },
      })),
      controlPlanePods: ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map(
        (component) => ({ metadata: { name: `${component}-c-master-0` }, status: READY }),
      ),
      etcd: [{ id: '1', name: 'c-master-0', isLearner: false, isHealthy: true }],
    },
    instances: names.map((name) => ({ name })),
    shapes: { master: 'large', worker: 'small' },
    now: NOW,
  };
}

const observe = (check, index) => observeMachine(check.cluster.status.machines[index], check);

function setNotReady(check, index, since = at(-DAY_MS)) {
  check.live.nodes[index].status.conditions = [
    { type: 'Ready', status: 'False', lastTransitionTime: since },
  ];
  return check;
}

describe('the health check of one machine', () => {
  test.each([
    ['nothing is wrong', () => {}, undefined],
    ['its Node is not Ready', (check) => setNotReady(check, 0), 'is not Ready'],
    [
      'its scheduler is down',
      ({ live }) => live.controlPlanePods.pop(),
      'has no ready kube-scheduler',
    ],
    [
      'its etcd is unhealthy',
      ({ live }) => (live.etcd[0].isHealthy = false),
      'has no healthy member of etcd',
    ],
    [
      'its etcd is a learner',
      ({ live }) => (live.etcd[0].isLearner = true),
      'has no healthy member of etcd',
    ],
    ['no member of etcd answers', ({ live }) => delete live.etcd, undefined],
    [
      'another machine has taken the name of its Node',
      ({ live }) => (live.nodes[0].spec.providerID = 'other'),
      'has no Node',
    ],
    [
      'the platform hides it, but its Node is Ready',
      ({ instances }) => instances.shift(),
      undefined,
    ],
    [
      'the platform has lost it, and its Node is not Ready',
      (check) => setNotReady(check, 0).instances.shift(),
      'is gone',
    ],
  ])('finds the symptom of a master when %s', (_when, change, symptom) => {
    const check = healthy();
    change(check);
    expect(observe(check, 0).symptom).toBe(symptom);
  });

  test.each([
    ['was upgraded by hand to a newer minor', 'v1.33.4', 'v1.33.4'],
    ['was built with another patch', 'v1.32.5', VERSION],
    ['is on an older minor', 'v1.31.4-eks-1', 'v1.31.4'],
  ])('finds the version of a machine that %s', (_case, kubeletVersion, expected) => {
    const check = healthy();
    check.live.nodes[1].status.nodeInfo = { kubeletVersion };
    expect(observe(check, 1).version).toBe(expected);
  });

  test("takes the version and shape from the Node's annotation if status has lost them", () => {
    const check = healthy();
    const madeAs = formatMadeAs({ version: 'v1.32.1', shape: 'tiny' });
    check.live.nodes[1].metadata.annotations = { 'slipway.dev/made-as': madeAs };
    expect(observe(check, 1)).toMatchObject({
      version: 'v1.32.1',
      shape: 'tiny',
      hasOtherShape: true,
    });
    expect(observe(check, 2)).toMatchObject({
      version: VERSION,
      shape: 'small',
      hasOtherShape: false,
    });
  });

  test.each([
    ['60 days before a certificate of a year expires', 365, 305],
    ['halfway through the life of a certificate of 30 days', 30, 15],
  ])('renews a master %s', (_when, lifeDays, renewalDays) => {
    const check = healthy();
    check.cluster.status.machines[0].joinedAt = at(0);
    check.live.etcd[0].certificateExpiresAt = NOW + lifeDays * DAY_MS;
    expect(observe(check, 0).renewsAt).toBe(at(renewalDays * DAY_MS));
  });
});

describe('repair', () => {
  /** Runs a health check and the planner, and keeps what the next health check needs. */
  function plan(check, operations = {}, retryDigest = 'first') {
    const policy = policyOf({ cluster: { spec: { operations } }, account: { spec: {} } });
    const state = observedStateOf(check, retryDigest);
    const action = nextAction(state, policy);
    const status = healthStatusAfter({ state, nodes: check.live.nodes, action, retryDigest });
    Object.assign(check.cluster.status, status);
    return { action, status };
  }

  test('a healthy cluster needs nothing, and has no date for another check', () => {
    expect(plan(healthy())).toEqual({ action: undefined, status: { readyNodes: 5 } });
  });

  test('an unhealthy machine gets repairAfterSeconds to recover, and is checked again then', () => {
    const { action, status } = plan(setNotReady(healthy(), 1, at(-MINUTE_MS)));
    expect(action.blocker).toMatchObject({
      reason: 'Degraded',
      message: expect.stringContaining(
        'c-worker-0 is not Ready; a machine that has not recovered by',
      ),
    });
    expect(status).toMatchObject({ readyNodes: 4, reviewAt: at(4 * MINUTE_MS) });
  });

  test('an unhealthy machine whose Node is Ready is checked again soon', () => {
    const check = healthy();
    check.live.controlPlanePods.pop();
    expect(plan(check).status.reviewAt).toBe(at(30_000));
  });

  test('no machine is replaced while many are unhealthy, and the last one gets its full time afterwards', () => {
    const check = setNotReady(setNotReady(healthy(), 1), 2);
    const during = plan(check);
    expect(during.action.blocker).toMatchObject({
      reason: 'TooManyUnhealthy',
      message: expect.stringContaining('2 of 5'),
    });
    expect(during.status).toMatchObject({ outage: {}, reviewAt: at(60 * MINUTE_MS) });

    check.live.nodes[1].status = READY;
    expect(plan(check).status).toMatchObject({
      outage: { endedAt: at(0) },
      reviewAt: at(5 * MINUTE_MS),
    });
    check.now += 5 * MINUTE_MS;
    expect(plan(check).action).toMatchObject({
      type: 'retire',
      machines: [{ name: 'c-worker-1' }],
    });
  });

  test('repairs stop at maxRepairsPerDay, until a day has passed or someone retries', () => {
    const policy = { maxRepairsPerDay: 1 };
    const check = setNotReady(healthy(), 1);
    check.instances.splice(1, 1);
    expect(plan(check, policy)).toMatchObject({
      action: { type: 'retire', replacements: [{ role: 'worker', version: VERSION }] },
      status: { repairs: { times: [at(0)] } },
    });

    const stopped = plan(check, policy);
    expect(stopped.action.blocker).toMatchObject({
      reason: 'RepairLimitReached',
      message: expect.stringContaining('c-worker-0 is gone'),
    });
    expect(stopped.status.reviewAt).toBe(at(DAY_MS));
    expect(plan({ ...structuredClone(check), now: NOW + DAY_MS }, policy).action.type).toBe(
      'retire',
    );
    expect(plan(check, policy, 'second').action.type).toBe('retire');
  });

  test('maxRepairsPerDay: 0 turns repair off', () => {
    const { action } = plan(setNotReady(healthy(), 1), { maxRepairsPerDay: 0 });
    expect(action.blocker).toMatchObject({
      reason: 'Degraded',
      message: expect.stringContaining('maxRepairsPerDay is 0'),
    });
  });
});
