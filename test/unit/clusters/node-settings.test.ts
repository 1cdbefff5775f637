import { expect, test } from 'vitest';
import { kubeadmConfiguration } from '../../../src/clusters/kubeadm/configuration.ts';
import { machineNameOf, poolInName, roleOf } from '../../../src/clusters/maintenance/machines.ts';
import {
  formatRecord,
  nodePatchFor,
  nodeSettingsOf,
  registrationOf,
} from '../../../src/clusters/pools/node-settings.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';

const GPU = { key: 'gpu', effect: 'NoSchedule' };
const OWNERS = { key: 'maintenance', effect: 'NoSchedule' };
const ROLE = 'node-role.kubernetes.io/gpu';

const settingsOf = (pool) =>
  nodeSettingsOf({ workerPools: [{ name: 'gpu', ...pool }] }, { role: 'worker', pool: 'gpu' });

/** A Node as its kubelet registers it, with a label and a taint that its owner has added. */
function nodeOf(pool) {
  const registered = registrationOf(settingsOf(pool));
  return {
    metadata: {
      labels: { ...registered.labels, team: 'a' },
      annotations: { 'slipway.dev/pool-settings': formatRecord(registered) },
    },
    spec: { taints: [OWNERS, ...registered.taints] },
  };
}

test('a Node that has registered with all its settings needs no change', () => {
  const pool = { labels: { size: 'l' }, taints: [GPU] };
  expect(nodePatchFor(nodeOf(pool), settingsOf(pool))).toBeUndefined();
});

test('a Node stays tainted until it has the labels that its kubelet may not set', () => {
  const pool = { labels: { [ROLE]: '' } };
  const node = nodeOf(pool);
  expect(node.metadata.labels).not.toHaveProperty([ROLE]);
  expect(node.spec.taints).toHaveLength(2);
  expect(nodePatchFor(node, settingsOf(pool))).toMatchObject({
    metadata: { labels: { [ROLE]: '' } },
    spec: { taints: [OWNERS] },
  });
});

test("a change of the pool takes away only the pool's own labels and taints", () => {
  const node = nodeOf({ labels: { old: '1' }, taints: [GPU, { ...GPU, key: 'old' }] });
  const taints = [{ ...GPU, value: 'only' }];
  const { metadata, spec } = nodePatchFor(node, settingsOf({ labels: { new: '2' }, taints }));
  expect(metadata.labels).toEqual({ old: null, new: '2', 'slipway.dev/pool': 'gpu' });
  expect(spec.taints).toEqual([OWNERS, ...taints]);
});

test('a taint that an agent has removed is not put back', () => {
  const pool = { taints: [{ key: 'node.cilium.io/agent-not-ready', effect: 'NoExecute' }] };
  expect(nodePatchFor({ ...nodeOf(pool), spec: {} }, settingsOf(pool))).toBeUndefined();
});

test("a worker from before pools gets the default pool's label, and a master gets nothing", () => {
  const patch = nodePatchFor({ metadata: {} }, nodeSettingsOf({}, { role: 'worker' }));
  expect(patch.metadata.labels).toEqual({ 'slipway.dev/pool': 'default' });
  expect(nodeSettingsOf({}, { role: 'master' })).toBeUndefined();
});

test.each([
  ['v1.30.3', { 'node-labels': 'rack=1' }, (args) => [args['node-labels']]],
  [
    'v1.34.3',
    [{ name: 'node-labels', value: 'rack=1' }],
    (args) => args.filter(({ name }) => name === 'node-labels').map(({ value }) => value),
  ],
])(
  "on %s a kubelet registers with its account's labels and taints, and its pool's",
  async (version, kubeletExtraArgs, labelsIn) => {
    const taints = [OWNERS, { ...GPU, value: 'account' }];
    const [{ nodeRegistration }] = kubeadmConfiguration({
      cluster: { version, pki: { ca: await createAuthority('ca') } },
      role: 'worker',
      pool: settingsOf({ labels: { size: 'l' }, taints: [GPU] }),
      zone: 'a',
      settings: {
        kubeadm: { joinConfiguration: { nodeRegistration: { kubeletExtraArgs, taints } } },
      },
    });
    expect(labelsIn(nodeRegistration.kubeletExtraArgs)).toEqual([
      'rack=1,size=l,slipway.dev/pool=gpu,topology.kubernetes.io/zone=a',
    ]);
    expect(nodeRegistration.taints).toEqual([OWNERS, GPU]);
  },
);

test.each([
  ['dev', undefined],
  ['a-worker-1', undefined],
  ['dev', 'master'],
  ['dev-gpu', 'x-worker-2'],
])('the name of a machine of cluster %s tells its pool %s', (cluster, pool) => {
  const name = machineNameOf(cluster, { role: 'worker', pool }, 7);
  expect([poolInName(cluster, name), roleOf(name)]).toEqual([pool, 'worker']);
});
