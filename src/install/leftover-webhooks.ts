// An admission webhook outlives the controller that answers it, and then refuses every write.
import { clusterScoped, namespaced } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject, ObjectKey, Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';

interface Rule {
  apiGroups?: string[];
  resources?: string[];
}

interface Webhook {
  failurePolicy?: string;
  rules?: Rule[];
  clientConfig: { service?: Required<ObjectKey> };
}

export const webhookConfigurations = ['Validating', 'Mutating'].map((type) =>
  clusterScoped<KubeObject & { webhooks?: Webhook[] }>(
    'admissionregistration.k8s.io/v1',
    `${type}WebhookConfiguration`,
  ),
);

const endpointSlices = namespaced<
  KubeObject & { endpoints?: { conditions?: { ready?: boolean } }[] | null }
>('discovery.k8s.io/v1', 'EndpointSlice');

/**
 * Describes the webhooks that guard these kinds and belong to the product that is being replaced. Such
 * a webhook no longer answers, or its configuration is about nothing but the kinds' API groups. A
 * policy engine's webhook is neither.
 */
export async function findLeftoverWebhooks(hub: KubeClient, kinds: Resource[]): Promise<string[]> {
  const groups = kinds.map(groupOf);
  const guardsKinds = ({ failurePolicy, rules = [] }: Webhook): boolean =>
    failurePolicy !== 'Ignore' && rules.some((rule) => kinds.some((kind) => names(rule, kind)));
  const problems: string[] = [];
  for (const resource of webhookConfigurations) {
    for (const { metadata, webhooks = [] } of await hub.list(resource)) {
      const guards = webhooks.filter(guardsKinds);
      if (guards.length === 0) continue;
      const isDedicated = webhooks
        .flatMap(({ rules = [] }) => rules.flatMap(({ apiGroups = [] }) => apiGroups))
        .every((group) => groups.includes(group));
      const areDown = await Promise.all(guards.map((webhook) => checkIfDown(hub, webhook)));
      if (!isDedicated && !areDown.includes(true)) continue;
      problems.push(
        `${resource.kind} ${metadata.name} refuses every write while its server is stopped; if it is the other product's, run: kubectl delete ${resource.kind.toLowerCase()} ${metadata.name}`,
      );
    }
  }
  return problems;
}

const names = ({ apiGroups = [], resources = [] }: Rule, kind: Resource): boolean =>
  apiGroups.includes(groupOf(kind)) &&
  resources.some((each) => ['*', kind.plural].includes(each.replace(/\/.*/, '')));

async function checkIfDown(hub: KubeClient, { clientConfig }: Webhook): Promise<boolean> {
  if (!clientConfig.service) return false;
  const { namespace, name } = clientConfig.service;
  const labelSelector = `kubernetes.io/service-name=${name}`;
  const slices = await hub.list(endpointSlices, { namespace, labelSelector });
  return !slices.some(({ endpoints }) =>
    endpoints?.some(({ conditions }) => conditions?.ready !== false),
  );
}
