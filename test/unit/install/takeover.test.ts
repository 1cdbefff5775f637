import { expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { kinds } from '../../../src/api/kinds.ts';
import { droppedFields, fieldTreeOf } from '../../../src/install/field-tree.ts';
import { findLeftoverWebhooks } from '../../../src/install/leftover-webhooks.ts';
import { storedObjects } from '../../support/stored-objects.ts';

test('no object that a release has stored would lose a field', () => {
  const trees = new Map(kinds.map((kind) => [kind.kind, fieldTreeOf(kind)]));
  expect(storedObjects().flatMap((each) => droppedFields(each, trees.get(each.kind)))).toEqual([]);
});

test.for([
  [harvesterMachines, { volumes: [{ cache: 'none', bootOrder: 1 }] }, ['spec.volumes.cache']],
  [harvesterMachines, { constructor: 1 }, ['spec.constructor']],
  [distributions, { resource: { any: { thing: 1 } } }, []],
])('a $0.kind with the spec $1 would lose $2', ([kind, spec, paths]) => {
  expect(droppedFields({ spec }, fieldTreeOf(kind))).toEqual(paths);
});

const GROUP = 'infrastructure.cluster.x-k8s.io';
const rule = (group, resource) => ({ apiGroups: [group], resources: [resource] });
const OURS = rule(GROUP, 'harvestermachines');

test.for([
  ['is only about the group, though it still answers', { rules: [OURS] }, true, 1],
  ['is about other groups too, and is down', { rules: [OURS, rule('', 'pods')] }, false, 1],
  ['is about other groups too, and answers', { rules: [OURS, rule('', 'pods')] }, true, 0],
  ["is about another provider's kinds", { rules: [rule(GROUP, 'vspheremachines')] }, false, 0],
  ['may fail', { rules: [OURS], failurePolicy: 'Ignore' }, false, 0],
])('a webhook that %s', async ([, webhook, ready, problems]) => {
  const clientConfig = { service: { namespace: 'theirs', name: 'webhook' } };
  const objects = {
    ValidatingWebhookConfiguration: [
      { metadata: { name: 'theirs' }, webhooks: [{ ...webhook, clientConfig }] },
    ],
    EndpointSlice: [{ endpoints: [{ conditions: { ready } }] }],
  };
  const hub = { list: async ({ kind }) => objects[kind] ?? [] };
  expect(await findLeftoverWebhooks(hub, [harvesterMachines])).toHaveLength(problems);
});
