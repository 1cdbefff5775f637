import { describe, expect, test } from 'vitest';
import { Rendering } from '../../../src/delivery/content/content.ts';
import { checkHealth } from '../../../src/delivery/health/health.ts';

const PARENT = { namespace: 'team', name: 'web' };

describe('health', () => {
  const rolled = {
    observedGeneration: 2,
    replicas: 2,
    updatedReplicas: 2,
    availableReplicas: 2,
    readyReplicas: 2,
  };
  const holding = (type, more) => ({ conditions: [{ type, status: 'True', ...more }] });
  const daemons = { observedGeneration: 2, desiredNumberScheduled: 2, numberAvailable: 2 };
  test.each([
    ['apps/v1 Deployment', {}, rolled, 'Healthy'],
    ['apps/v1 Deployment', {}, { ...rolled, observedGeneration: 1 }, 'Progressing'],
    ['apps/v1 Deployment', { replicas: 0 }, {}, 'Progressing'],
    ['apps/v1 Deployment', {}, { ...rolled, replicas: 3 }, 'Progressing'],
    ['apps/v1 Deployment', {}, { ...rolled, availableReplicas: 1 }, 'Progressing'],
    ['apps/v1 Deployment', { paused: true }, rolled, 'Suspended'],
    [
      'apps/v1 Deployment',
      {},
      { ...rolled, ...holding('Progressing', { reason: 'ProgressDeadlineExceeded' }) },
      'Degraded',
    ],
    [
      'apps/v1 StatefulSet',
      {},
      { ...rolled, updateRevision: 'b', currentRevision: 'a' },
      'Progressing',
    ],
    [
      'apps/v1 StatefulSet',
      { updateStrategy: { rollingUpdate: { partition: 1 } } },
      { ...rolled, updatedReplicas: 1, updateRevision: 'b' },
      'Healthy',
    ],
    [
      'apps/v1 StatefulSet',
      { updateStrategy: { type: 'OnDelete' } },
      { ...rolled, updateRevision: 'b' },
      'Healthy',
    ],
    ['apps/v1 DaemonSet', {}, daemons, 'Progressing'],
    ['apps/v1 DaemonSet', { updateStrategy: { type: 'OnDelete' } }, daemons, 'Healthy'],
    ['apps/v1 ReplicaSet', {}, { ...rolled, ...holding('ReplicaFailure') }, 'Degraded'],
    ['apps.kruise.io/v1alpha1 CloneSet', {}, rolled, 'Healthy'],
    [
      'apps.kruise.io/v1alpha1 CloneSet',
      {},
      { ...rolled, updatedReplicas: 1, expectedUpdatedReplicas: 1 },
      'Suspended',
    ],
    ['batch/v1 Job', {}, {}, 'Progressing'],
    ['batch/v1 Job', {}, holding('Complete'), 'Healthy'],
    ['batch/v1 Job', {}, holding('Failed'), 'Degraded'],
    ['batch/v1 CronJob', {}, {}, 'Healthy'],
    ['v1 Pod', {}, { phase: 'Running', ...holding('Ready') }, 'Healthy'],
    [
      'v1 Pod',
      {},
      { containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] },
      'Degraded',
    ],
    ['v1 Service', { type: 'LoadBalancer' }, {}, 'Progressing'],
    ['serving.knative.dev/v1 Service', {}, holding('Ready', { status: 'False' }), 'Progressing'],
    [
      'networking.k8s.io/v1 Ingress',
      {},
      { loadBalancer: { ingress: [{ hostname: 'x' }] } },
      'Healthy',
    ],
    ['v1 PersistentVolumeClaim', {}, { phase: 'Lost' }, 'Degraded'],
    [
      'policy/v1 PodDisruptionBudget',
      {},
      { observedGeneration: 2, desiredHealthy: 1 },
      'Progressing',
    ],
    ['example.com/v1 Widget', {}, holding('Ready', { observedGeneration: 1 }), 'Progressing'],
    ['example.com/v1 Widget', {}, {}, 'Healthy'],
  ])('of %s with %j and %j is %s', (type, spec, status, expected) => {
    const [apiVersion, kind] = type.split(' ');
    expect(
      checkHealth(
        { apiVersion, kind },
        { metadata: { generation: 2 }, spec: { replicas: 2, ...spec }, status },
      ).health,
    ).toBe(expected);
  });
});

const containers = [
  { name: 'web', image: 'web:1', args: ['a', 'b'] },
  { name: 'proxy', image: 'proxy:1' },
];
const template = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  spec: {
    paused: true,
    selector: { matchLabels: { app: 'web' } },
    template: { spec: { containers } },
  },
};
const render = (content, cluster = { name: 'a', labels: { tier: 'gold' } }) =>
  new Rendering({ template, ...content }, PARENT).for(cluster);

describe('overrides', () => {
  const patched = (...overrides) =>
    render({ overrides: overrides.map((override) => ({ clusters: {}, ...override })) })[0][0];

  test('merge containers by name, replace other lists, and drop what is null', () => {
    const { spec } = patched({
      patch: {
        spec: { paused: null, template: { spec: { containers: [{ name: 'web', args: ['c'] }] } } },
      },
    });
    expect(spec).toEqual({
      selector: template.spec.selector,
      template: { spec: { containers: [{ ...containers[0], args: ['c'] }, containers[1]] } },
    });
  });

  test('add a second mount of one volume', () => {
    const mounting = (mountPath) => ({
      patch: { spec: { volumeMounts: [{ name: 'settings', mountPath }] } },
    });
    expect(
      patched(mounting('/a'), mounting('/b')).spec.volumeMounts.map(({ mountPath }) => mountPath),
    ).toEqual(['/a', '/b']);
  });

  test('apply in order, only where they select, and leave the original as it was', () => {
    const set = (value, clusters) => ({
      clusters,
      jsonPatch: [{ op: 'add', path: '/spec/minReadySeconds', value }],
    });
    const gold = { matchExpressions: [{ key: 'tier', operator: 'In', values: ['gold'] }] };
    expect(
      patched(set(1, {}), set(2, gold), set(3, { ...gold, names: ['b'] })).spec.minReadySeconds,
    ).toBe(2);
    expect(template.spec.minReadySeconds).toBeUndefined();
  });

  test.each([
    [{ patch: { metadata: { namespace: 'kube-system' } } }, 'changes the kind, name or namespace'],
    [{ jsonPatch: [{ op: 'replace', path: '/spec/nothing', value: 1 }] }, 'it has no such path'],
    [{ jsonPatch: [{ op: 'add', path: '/spec/paused/x', value: 1 }] }, 'it has no such path'],
    [{ jsonPatch: [{ op: 'add', path: 'spec.replicas', value: 1 }] }, 'as in /spec/replicas'],
    [{ jsonPatch: [{ op: 'add', path: '/spec/x' }] }, 'has no value'],
    [{ patch: { metadata: { labels: { port: 80 } } } }, 'put it in quotes'],
    [{ target: { kind: 'deployment' }, patch: {} }, 'matches no object'],
  ])('refuse %j', (override, message) => expect(() => patched(override)).toThrow(message));

  test('cannot reach the prototype of objects', () => {
    for (const path of ['/__proto__/polluted', '/constructor/prototype/polluted']) {
      try {
        patched({ jsonPatch: [{ op: 'add', path, value: true }] });
      } catch (error) {
        expect(error.reason).toBe('InvalidOverride');
      }
      expect({}.polluted).toBeUndefined();
    }
  });
});

describe('traits', () => {
  const trait = (kind, text) => render({ traits: [{ kind, template: text }] })[1];

  test('a headless service needs no ports', () => {
    expect(trait('service', 'headless: true')).toMatchObject([
      { metadata: PARENT, spec: { clusterIP: 'None', selector: { app: 'web' } } },
    ]);
  });

  test('maxUnavailable wins over minAvailable', () => {
    expect(
      trait('podunavailablebudget', '{"minAvailable": 1, "maxUnavailable": "50%"}').at(-1).spec,
    ).toEqual({ selector: template.spec.selector, maxUnavailable: '50%' });
  });

  test.each([
    ['service', '', 'needs ports'],
    ['service', 'port: 80', 'port'],
    ['service', 'ports: [', 'spec.traits[0].template'],
    ['podunavailablebudget', 'maxUnavailable: half', 'a whole number or a percentage'],
  ])('%s refuses "%s"', (kind, text, message) => expect(() => trait(kind, text)).toThrow(message));
});
