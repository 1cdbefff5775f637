import { expect, test } from 'vitest';
import { nodeSymptom, schedulingSymptom } from '../../../src/clusters/maintenance/node-health.ts';

const READY = { type: 'Ready', status: 'True' };
const node = (spec, conditions = [READY]) => ({ metadata: {}, spec, status: { conditions } });
const tainted = (key, effect = 'NoSchedule') => node({ taints: [{ key, effect }] });

test.each([
  ['is missing', undefined, 'has no Node'],
  ['is not Ready', node({}, []), 'is not Ready'],
  [
    'has no routes',
    node({}, [READY, { type: 'NetworkUnavailable', status: 'True' }]),
    'no network',
  ],
  [
    'awaits its cloud controller',
    tainted('node.cloudprovider.kubernetes.io/uninitialized'),
    'uninitialized',
  ],
  ['awaits its network agent', tainted('node.cilium.io/agent-not-ready', 'NoExecute'), 'cilium'],
])('a Node that %s is unhealthy', (_case, given, symptom) => {
  expect(nodeSymptom(given)).toContain(symptom);
});

test.each([
  ['is cordoned', node({ unschedulable: true })],
  ['has a full disk', tainted('node.kubernetes.io/disk-pressure')],
])('a Node that %s needs no repair, but takes over from no other', (_case, given) => {
  expect([nodeSymptom(given), schedulingSymptom(given)]).toEqual([undefined, expect.any(String)]);
});

test.each(['node-role.kubernetes.io/control-plane', 'example.com/gpu'])(
  'the taint %s does not count as a symptom',
  (key) => {
    expect([nodeSymptom(tainted(key)), schedulingSymptom(tainted(key))]).toEqual([
      undefined,
      undefined,
    ]);
  },
);
