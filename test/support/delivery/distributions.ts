import { onTestFinished } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import { handOverLabels } from '../../../src/members/tenancy/namespaces.ts';
import { hub, keyOf, unique, untilGone } from '../sandbox/sandbox.ts';

export const to = (...names) => ({ includedClusters: { list: names.map((name) => ({ name })) } });

/** Makes the team's namespace in a member, as its administrator would. */
export const handOver = (member, name) =>
  member.apply(namespaces, { metadata: { name, labels: handOverLabels(name) } });

export const configMap = (data = { colour: 'green' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata,
  data,
});

export const listOf = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

export const deployment = (image = 'web:1') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'web', image }] },
    },
  },
});

/** Creates a Distribution that is deleted when the test ends, so that it is not delivered to a cluster that joins later. */
export async function distribute(namespace, spec, { name = unique('dist'), client = hub } = {}) {
  const created = await client.create(distributions, { metadata: { namespace, name }, spec });
  onTestFinished(() => deleteDistribution(created));
  return created;
}

export async function deleteDistribution(distribution) {
  await hub.delete(distributions, keyOf(distribution));
  await untilGone(hub, distributions, keyOf(distribution));
}

export const editDistribution = (distribution, spec) =>
  hub.patch(distributions, keyOf(distribution), { spec });

export const workflowOf = ({ metadata }) => `distribution/${metadata.namespace}/${metadata.name}`;
