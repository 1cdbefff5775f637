// The consumer's side of a Renew.
import { renews } from '../../../src/api/liqo.ts';
import type { Report } from '../../../src/api/status.ts';
import { renewLifecycle } from '../../../src/peering/renews/lifecycle.ts';
import { toOriginalRenewReport } from '../../../src/peering/renews/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext } from '../common/context.ts';
import { deleteCopy, syncCopy } from '../replication/originals.ts';

export const originalRenewActivities = (dependencies: MemberDependencies) => ({
  async replicateRenew(precondition: Precondition<'Renew'>): Promise<Report> {
    const context = await loadObjectContext(dependencies, renewLifecycle, precondition);
    const { copy, report } = await syncCopy(context, renews);
    if (!copy) return report;
    await context.setStatus(({ status }) => ({ ...status, authParams: copy.status?.authParams }));
    return toOriginalRenewReport(copy);
  },

  async deleteRenewCopy(precondition: Precondition<'Renew'>): Promise<void> {
    await deleteCopy(await loadObjectContext(dependencies, renewLifecycle, precondition), renews);
  },
});
