// A consumer's role bindings on its provider. Without them, its credentials can do nothing.
import { labelOf, liqoLabels, peeringMarks, peerOf } from '../../../src/api/liqo-names.ts';
import { tenants, type Tenant } from '../../../src/api/liqo.ts';
import { labels as slipwayLabels } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { clusterRoleBindings, roleBindings } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { keyText, type ObjectKey } from '../../../src/kube/objects.ts';
import {
  loginOf,
  workloadNamespaceOf,
  type SlicePrincipal,
} from '../../../src/peering/credentials/principals.ts';
import { CONSUMER_ROLES } from '../../../src/peering/preparation/provider-manifests.ts';
import { requiresHandshake } from '../../../src/peering/tenants/spec.ts';
import { RBAC } from '../../../src/runtime/rbac.ts';
import { isOwnedBy, ownerReferencesTo } from '../common/writes.ts';

const binding = (role: string, kind: 'User' | 'Group', name: string) => ({
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
  subjects: [{ apiGroup: RBAC, kind, name }],
});

const controlPlaneKey = ({ metadata }: Tenant): ObjectKey => ({
  namespace: metadata.namespace,
  name: `liqo-binding-${CONSUMER_ROLES.controlPlane}`,
});
const metricsKey = (consumer: string): ObjectKey => ({
  name: `liqo-binding-${CONSUMER_ROLES.metrics}-${consumer}`,
});
const workloadsKey = (principal: SlicePrincipal): ObjectKey => ({
  namespace: workloadNamespaceOf(principal),
  name: CONSUMER_ROLES.workloads,
});

export async function bindConsumer(
  provider: KubeClient,
  tenant: Tenant,
  consumer: string,
): Promise<void> {
  const labels = { [slipwayLabels.managedBy]: 'liqo', [liqoLabels.peer]: consumer };
  await Promise.all([
    provider.apply(clusterRoleBindings, {
      metadata: { ...metricsKey(consumer), labels },
      ...binding(CONSUMER_ROLES.metrics, 'Group', consumer),
    }),
    requiresHandshake(tenant)
      ? provider.apply(roleBindings, {
          metadata: {
            ...controlPlaneKey(tenant),
            labels,
            ownerReferences: ownerReferencesTo(tenants, tenant),
          },
          ...binding(CONSUMER_ROLES.controlPlane, 'User', consumer),
        })
      : unbindControlPlane(provider, tenant),
  ]);
}

/** Also removes the bindings of the consumer's slices. */
export async function unbindConsumer(
  provider: KubeClient,
  tenant: Tenant,
  consumer: string,
): Promise<void> {
  await Promise.all([
    unbindControlPlane(provider, tenant),
    provider.delete(clusterRoleBindings, metricsKey(consumer)),
  ]);
  const granted = await provider.list(roleBindings, {
    labelSelector: `${peeringMarks.grantedTo}=${consumer}`,
  });
  await Promise.all(granted.map(({ metadata }) => provider.delete(roleBindings, metadata)));
}

/** Checks the owner, because an administrator may have created a binding of the same name for a login that they supply. */
async function unbindControlPlane(provider: KubeClient, tenant: Tenant): Promise<void> {
  const bound = await provider.get(roleBindings, controlPlaneKey(tenant));
  if (bound && isOwnedBy(tenant, bound)) await provider.delete(roleBindings, bound.metadata);
}

/** Binds the slice's user. Its group is not bound, because all of the consumer's slices share that group. */
export async function bindSlice(provider: KubeClient, principal: SlicePrincipal): Promise<void> {
  const labels = { [peeringMarks.grantedTo]: principal.consumer };
  await provider.apply(roleBindings, {
    metadata: { ...workloadsKey(principal), labels },
    ...binding(CONSUMER_ROLES.workloads, 'User', loginOf(principal).user),
  });
}

export const unbindSlice = (provider: KubeClient, principal: SlicePrincipal): Promise<void> =>
  provider.delete(roleBindings, workloadsKey(principal));

/** A cluster ID becomes a user and a group. Stalls if either has rights already, because the consumer would inherit them. */
export async function checkNoInheritedRights(
  provider: KubeClient,
  tenant: Tenant,
  consumer: string,
): Promise<void> {
  const kinds = requiresHandshake(tenant) ? ['User', 'Group'] : ['Group'];
  const bindings = await Promise.all([
    provider.list(clusterRoleBindings),
    provider.list(roleBindings),
  ]);
  const inherited = bindings
    .flat()
    .filter((bound) => (peerOf(bound) ?? labelOf(bound, peeringMarks.grantedTo)) !== consumer)
    .filter(({ subjects }) =>
      subjects?.some(({ kind, name }) => kinds.includes(kind) && name === consumer),
    );
  if (inherited.length === 0) return;
  throw new Stalled(
    'InvalidClusterID',
    `The cluster ID ${consumer} already has rights here, through the bindings ${formatList(inherited.map(({ metadata }) => keyText(metadata)))}; give the consumer another ID, or label those bindings ${liqoLabels.peer}=${consumer} and run "slipway retry"`,
  );
}
