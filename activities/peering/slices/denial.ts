// The ways in which a provider takes resources away from a slice.
import type { Report } from '../../../src/api/status.ts';
import { fetchNamespacePeer } from '../../../src/peering/peers/lookups.ts';
import { NO_GRANT, withSliceCondition } from '../../../src/peering/slices/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { withdrawCredential } from '../credentials/issue.ts';
import { revokeGrant, suspendGrant } from '../grants/enforcement.ts';
import {
  fetchGrant,
  loadSliceContext,
  toWrittenAnswerReport,
  type SliceContext,
} from './context.ts';

export const sliceDenialActivities = (dependencies: MemberDependencies) => ({
  async denySlice(precondition: Precondition<'ResourceSlice'>, cause: string): Promise<Report> {
    return denyResources(await loadSliceContext(dependencies, precondition), cause);
  },

  /** A copy that can no longer be answered must not keep what it was granted before. */
  async suspendSlice(precondition: Precondition<'ResourceSlice'>, cause: string): Promise<void> {
    const context = await loadSliceContext(dependencies, precondition);
    if ((await checkOrigin(context)) && (await fetchGrant(context))) {
      await denyResources(context, cause);
    }
  },
});

export const sliceRevocationActivities = (dependencies: MemberDependencies) => ({
  async revokeSlice(precondition: Precondition<'ResourceSlice'>): Promise<void> {
    const context = await loadSliceContext(dependencies, precondition);
    if (!(await checkOrigin(context))) return;
    await revokeGrant(context, context.principal);
    await withdrawCredential(context, context.principal, precondition.namespace);
  },
});

export async function denyResources(
  context: SliceContext,
  cause: string | undefined,
): Promise<Report> {
  await suspendGrant(context, context.principal);
  const updated = await context.setStatus((slice) => ({
    ...slice.status,
    ...NO_GRANT,
    conditions: withSliceCondition(slice, 'Resources', 'Denied', cause),
  }));
  return toWrittenAnswerReport(updated);
}

/**
 * True if the copy is in the tenant namespace of the consumer that it names. A copy can name any
 * consumer, and must not be able to end another consumer's grant.
 */
async function checkOrigin({ member, object: copy, principal }: SliceContext): Promise<boolean> {
  return (await fetchNamespacePeer(member, copy.metadata.namespace)) === principal.consumer;
}
