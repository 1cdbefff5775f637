import type { ResourceSlice } from '../../../src/api/liqo.ts';
import type { Report } from '../../../src/api/status.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import type { SlicePrincipal } from '../../../src/peering/credentials/principals.ts';
import { fetchLedger, grantOf, type Grant } from '../../../src/peering/grants/ledger.ts';
import { principalOfSlice } from '../../../src/peering/slices/copy.ts';
import { sliceLifecycle } from '../../../src/peering/slices/lifecycle.ts';
import { answerOf, toAnswerReport } from '../../../src/peering/slices/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext, type ObjectContext } from '../common/context.ts';

/** For the provider's copy of a ResourceSlice. */
export interface SliceContext extends ObjectContext<ResourceSlice> {
  principal: SlicePrincipal;
}

export async function loadSliceContext(
  dependencies: MemberDependencies,
  precondition: Precondition<'ResourceSlice'>,
): Promise<SliceContext> {
  const context = await loadObjectContext(dependencies, sliceLifecycle, precondition);
  return { ...context, principal: principalOfSlice(context.object) };
}

export async function fetchGrant({
  member,
  scope,
  principal,
}: SliceContext): Promise<Grant | undefined> {
  return grantOf(await fetchLedger(member, scope), principal);
}

/** The report for an answer that has just been written. The phase of the previous run is ignored. */
export const toWrittenAnswerReport = (copy: ResourceSlice): Report =>
  toAnswerReport({ ...copy, status: answerOf(copy) }) ?? throwSuperseded();
