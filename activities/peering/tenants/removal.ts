import { annotationOf, liqoLabels, peeringMarks } from '../../../src/api/liqo-names.ts';
import { renews, resourceSlices } from '../../../src/api/liqo.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import type { KubeObject, Resource } from '../../../src/kube/objects.ts';
import { fetchLedger, slicesGrantedTo } from '../../../src/peering/grants/ledger.ts';
import { listSlicesWithCredential } from '../../../src/peering/peers/credential-records.ts';
import { listCopies, listNonceSecrets } from '../../../src/peering/peers/lookups.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { removeReplicationFinalizer, waitUntilGone } from '../common/writes.ts';
import { withdrawCredential } from '../credentials/issue.ts';
import { unbindConsumer } from '../grants/bindings.ts';
import { revokeGrant } from '../grants/enforcement.ts';
import { loadActiveTenantContext, type TenantContext } from './context.ts';

const COPY_DELETION_TIMEOUT_MS = 10_000;

export const tenantDrainActivities = (dependencies: MemberDependencies) => ({
  async drainTenant(precondition: Precondition<'Tenant'>): Promise<void> {
    const context = await loadActiveTenantContext(dependencies, precondition);
    if (context) await removeRightsAndCopies(context);
  },
});

export const tenantRemovalActivities = (dependencies: MemberDependencies) => ({
  /** Leaves nothing that a later peering of the same cluster ID could inherit. */
  async forgetTenant(precondition: Precondition<'Tenant'>): Promise<void> {
    const context = await loadActiveTenantContext(dependencies, precondition);
    if (!context) return;
    const { member, scope, consumer } = context;
    const { namespace } = precondition;
    const [slices] = await Promise.all([
      deleteCopies(context, resourceSlices),
      deleteCopies(context, renews),
    ]);
    // A slice's own workflow goes first, since it stops any grant in progress. The rest is for slices that have no workflow.
    await waitUntilGone(member, resourceSlices, slices, COPY_DELETION_TIMEOUT_MS);
    const granted = slicesGrantedTo(await fetchLedger(member, scope), consumer);
    const withCredential = await listSlicesWithCredential(member, consumer, namespace);
    for (const slice of new Set([...granted, ...withCredential])) {
      await revokeGrant(context, { consumer, slice });
      await withdrawCredential(context, { consumer, slice }, namespace);
    }
    for (const slice of slices) await removeReplicationFinalizer(member, resourceSlices, slice);
    await withdrawCredential(context, { consumer }, namespace);
    for (const nonce of await listNonceSecrets(member, liqoLabels.nonce, {
      namespace,
      peer: consumer,
    })) {
      if (annotationOf(nonce, peeringMarks.usedBy)) await member.delete(secrets, nonce.metadata);
    }
  },
});

export async function removeRightsAndCopies(context: TenantContext): Promise<void> {
  await unbindConsumer(context.member, context.object, context.consumer);
  await Promise.all([deleteCopies(context, resourceSlices), deleteCopies(context, renews)]);
}

/** Returns the copies that it deleted. */
async function deleteCopies(
  { member, object: tenant, consumer }: TenantContext,
  kind: Resource,
): Promise<KubeObject[]> {
  const copies = await listCopies(member, kind, consumer, tenant.metadata.namespace);
  for (const { metadata } of copies) await member.delete(kind, metadata);
  return copies;
}
