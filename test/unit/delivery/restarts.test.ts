import { describe, expect, test } from 'vitest';
import { digest } from '../../../src/common/digest.ts';
import { Rendering } from '../../../src/delivery/content/content.ts';
import { withRestartMark } from '../../../src/delivery/content/restarts.ts';
import { applyProgress, applyRequest } from '../../../src/delivery/rollouts/revisions.ts';

const PARENT = { namespace: 'team', name: 'web' };
const A = { name: 'a' };

const configMap = (data, metadata) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'conf', ...metadata },
  data,
});
const secret = (values) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'conf' },
  ...values,
});
const workload = (pod, { kind = 'Deployment', apiVersion = 'apps/v1', annotations } = {}) => ({
  apiVersion,
  kind,
  metadata: { annotations },
  spec: { template: { spec: { containers: [{ name: 'web' }], ...pod } } },
});
const container = (fields) => ({ containers: [{ name: 'web', ...fields }] });
const MOUNTED = { volumes: [{ configMap: { name: 'conf' } }] };

/** The workload, which is the last item, as it is rendered for a cluster. */
function render(items, { salt = 'salt', overrides, cluster = A } = {}) {
  const resource = { apiVersion: 'v1', kind: 'List', items };
  const rendering = new Rendering({ resource, overrides }, PARENT);
  return rendering.for(cluster, undefined, salt ?? undefined).at(-1)[0];
}

/** Applies each manifest over the one before, and says for each whether its pod template changed. */
function restartsIn(live, ...manifests) {
  return manifests.map((manifest) => {
    const before = live;
    live = withRestartMark(manifest, before);
    return digest(live.spec.template) !== digest(before.spec.template);
  });
}

describe('a change of the configuration restarts a workload that reads it', () => {
  const ref = { name: 'conf' };
  const key = { ...ref, key: 'x' };
  const asSecret = (data) => secret({ stringData: data });

  test.for([
    ['from a volume', configMap, MOUNTED],
    ['from a Secret volume', asSecret, { volumes: [{ secret: { secretName: 'conf' } }] }],
    ['from items', configMap, { volumes: [{ configMap: { ...ref, items: [{ key: 'x' }] } }] }],
    [
      'from a projection',
      configMap,
      { volumes: [{ projected: { sources: [{ configMap: ref }] } }] },
    ],
    [
      'from a projected Secret',
      asSecret,
      { volumes: [{ projected: { sources: [{ secret: ref }] } }] },
    ],
    ['through env', configMap, container({ env: [{ valueFrom: { configMapKeyRef: key } }] })],
    ['through a secret env', asSecret, container({ env: [{ valueFrom: { secretKeyRef: key } }] })],
    ['through envFrom', configMap, container({ envFrom: [{ configMapRef: ref }] })],
    ['in an init container', asSecret, { initContainers: [{ envFrom: [{ secretRef: ref }] }] }],
  ])('%s, once, and again on a rollback', ([, source, pod]) => {
    const [one, two] = ['1', '2'].map((x) => render([source({ x }), workload(pod)]));
    expect(restartsIn(one, one, two, two, one, one)).toEqual([false, true, false, true, false]);
  });

  test('only on the clusters whose override changes it', () => {
    const items = [configMap({ x: '1' }), workload(MOUNTED)];
    const overrides = [
      { clusters: { names: ['b'] }, target: { kind: 'ConfigMap' }, patch: { data: { x: '2' } } },
    ];
    const restartsOn = (name) =>
      restartsIn(render(items), render(items, { overrides, cluster: { name } }));
    expect(['a', 'b'].flatMap(restartsOn)).toEqual([false, true]);
  });
});

describe('nothing is restarted', () => {
  const web = workload(MOUNTED);
  const [one, two] = ['1', '2'].map((x) => configMap({ x }));
  const byKey = workload(
    container({ env: [{ valueFrom: { configMapKeyRef: { name: 'conf', key: 'x' } } }] }),
  );
  const bySecret = workload({ volumes: [{ secret: { secretName: 'conf' } }] });
  const reloads = workload(MOUNTED, { annotations: { 'slipway.dev/restart-on-change': 'false' } });

  test.for([
    [
      'on an adoption, or when a rollout is added',
      render([one, web], { salt: null }),
      render([two, web]),
    ],
    ['when another owner takes over', render([one, web], { salt: 'other' }), render([two, web])],
    ['when the ConfigMap joins the revision', render([web]), render([one, web])],
    [
      'for a label',
      render([one, web]),
      render([configMap({ x: '1' }, { labels: { a: 'b' } }), web]),
    ],
    [
      'for a key that is not read',
      render([one, byKey]),
      render([configMap({ x: '1', y: '2' }), byKey]),
    ],
    [
      'for a ConfigMap of another namespace',
      ...['1', '2'].map((x) => render([configMap({ x }, { namespace: 'other' }), web])),
    ],
    [
      'for a Secret of the same name',
      ...['1', '2'].map((x) => render([secret({ stringData: { x } }), web])),
    ],
    [
      'when a value moves from stringData to data',
      render([secret({ stringData: { x: 'a' } }), bySecret]),
      render([secret({ data: { x: 'YQ==' } }), bySecret]),
    ],
    ['if the workload reloads by itself', render([one, reloads]), render([two, reloads])],
  ])('%s', ([, before, after]) => {
    expect(restartsIn(before, after)).toEqual([false]);
  });

  test('when the rollout is removed after a restart', () => {
    const withoutRollout = render([two, web], { salt: null });
    expect(restartsIn(render([one, web]), render([two, web]), withoutRollout)).toEqual([
      true,
      false,
    ]);
  });

  test('for a Job, whose manifest decides whether it runs again', () => {
    const job = workload(MOUNTED, { apiVersion: 'batch/v1', kind: 'Job' });
    expect(render([two, job])).toEqual(render([one, job], { salt: null }));
  });

  test('by an upgrade, which gives a stored rollout no salt until the spec changes', () => {
    const now = '2026-01-01T00:00:00Z';
    const stored = applyRequest(undefined, { digest: 'a', now });
    expect(applyRequest(stored, { digest: 'a', now, salt: 'new' })).toBe(stored);
    const salted = applyRequest(stored, { digest: 'b', now, salt: 'new' });
    const progress = { phase: 'Complete', passed: [] };
    const complete = applyProgress(salted, { after: salted.serial, serial: 9, progress }, now);
    expect(applyRequest(complete, { digest: 'c', now, salt: 'newer' }).salt).toBe('new');
  });
});

test("a workload's record of a Secret cannot be worked out without the salt", () => {
  const items = [
    secret({ stringData: { pin: '1234' } }),
    workload({ volumes: [{ secret: { secretName: 'conf' } }] }),
  ];
  const digests = ['one', 'two'].flatMap((salt) =>
    render(items, { salt }).metadata.annotations['slipway.dev/configuration'].split('='),
  );
  expect(new Set(digests).size).toBe(4);
});
