// A consumer's bindings on its provider. They are all that makes its credentials worth anything.
import { labelOf, liqoLabels, peeringMarks, peerOf } from '../../src/api/liqo-names.ts';
import { tenants, type Tenant } from '../../src/api/liqo.ts';
import { labels as slipwayLabels } from '../../src/api/names.ts';
import { Stalled } from '../../src/common/failures.ts';
import { formatList } from '../../src/common/text.ts';
import { clusterRoleBindings, roleBindings } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText, type ObjectKey } from '../../src/kube/objects.ts';
import { loginOf, workloadNamespaceOf, type Holder } from '../../src/peering/credentials/logins.ts';
import { shakesHands } from '../../src/peering/lifecycles/tenant.ts';
import { ROLES } from '../../src/peering/peers/guards.ts';
import { isOwnedBy, ownedBy } from './writes.ts';

const apiGroup = 'rbac.authorization.k8s.io';

const binding = (role: string, kind: 'User' | 'Group', name: string) => ({
  roleRef: { apiGroup, kind: 'ClusterRole', name: role },
  subjects: [{ apiGroup, kind, name }],
});

const controlPlaneKey = ({ metadata }: Tenant): ObjectKey => ({
  namespace: metadata.namespace,
  name: `liqo-binding-${ROLES.controlPlane}`,
});
const metricsKey = (consumer: string): ObjectKey => ({
  name: `liqo-binding-${ROLES.metrics}-${consumer}`,
});
const workloadsKey = (holder: Required<Holder>): ObjectKey => ({
  namespace: workloadNamespaceOf(holder),
  name: ROLES.workloads,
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
      ...binding(ROLES.metrics, 'Group', consumer),
    }),
    shakesHands(tenant)
      ? provider.apply(roleBindings, {
          metadata: {
            ...controlPlaneKey(tenant),
            labels,
            ownerReferences: ownedBy(tenants, tenant),
          },
          ...binding(ROLES.controlPlane, 'User', consumer),
        })
      : unbindControlPlane(provider, tenant),
  ]);
}

/** Its slices' bindings too. */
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

/** An administrator's binding for a login of their own may have the same name. */
async function unbindControlPlane(provider: KubeClient, tenant: Tenant): Promise<void> {
  const bound = await provider.get(roleBindings, controlPlaneKey(tenant));
  if (bound && isOwnedBy(tenant, bound)) await provider.delete(roleBindings, bound.metadata);
}

/** To the slice's user, and not to its group, which all of the consumer's slices share. */
export async function bindSlice(provider: KubeClient, holder: Required<Holder>): Promise<void> {
  const labels = { [peeringMarks.grantedTo]: holder.consumer };
  await provider.apply(roleBindings, {
    metadata: { ...workloadsKey(holder), labels },
    ...binding(ROLES.workloads, 'User', loginOf(holder).user),
  });
}

export const unbindSlice = (provider: KubeClient, holder: Required<Holder>): Promise<void> =>
  provider.delete(roleBindings, workloadsKey(holder));

/** A cluster ID becomes a user and a group, and would inherit whatever those already may do. */
export async function refuseInheritedRights(
  provider: KubeClient,
  tenant: Tenant,
  consumer: string,
): Promise<void> {
  const kinds = shakesHands(tenant) ? ['User', 'Group'] : ['Group'];
  const inherited = (
    await Promise.all([provider.list(clusterRoleBindings), provider.list(roleBindings)])
  )
    .flat()
    .filter((bound) => (peerOf(bound) ?? labelOf(bound, peeringMarks.grantedTo)) !== consumer)
    .filter(({ subjects }) =>
      subjects?.some(({ kind, name }) => kinds.includes(kind) && name === consumer),
    );
  if (inherited.length === 0) return;
  throw new Stalled(
    'InvalidClusterID',
    `The cluster ID ${consumer} already has rights here, through the bindings ${formatList(inherited.map(({ metadata }) => keyText(metadata)))}; give the consumer another ID, or label those ${liqoLabels.peer}=${consumer} and run "slipway retry"`,
  );
}
