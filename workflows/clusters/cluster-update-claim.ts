import type { Report } from '../../src/api/status.ts';
import {
  AUTO_APPROVAL_REPORT,
  awaitingApprovalReport,
  CANNOT_APPLY,
  rejectionReport,
} from '../../src/clusters/approval/reports.ts';
import type { PendingUpdateCheck } from '../../src/clusters/update-claims/check.ts';
import type { UpdateClaimDetails } from '../../src/clusters/update-claims/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import {
  FINISHED,
  runLifecycle,
  START_OVER,
  type Pass,
  type StartOver,
} from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';

type UpdatePass = Pass<'ClusterUpdateClaim'>;
type UpdateReport = Report<UpdateClaimDetails>;

/**
 * Takes a request to change a cluster through approval and the queue, writes it into the cluster's spec
 * once, and then follows the cluster. `provisionedCluster` carries the change out.
 */
export const clusterUpdateClaim = (subject: Subject<'ClusterUpdateClaim'>): Promise<void> =>
  runLifecycle(subject, { converge: fulfilClaim, finalize: () => Promise.resolve(FINISHED) });

async function fulfilClaim(pass: UpdatePass): Promise<UpdateReport | StartOver> {
  const { precondition } = pass;
  const check = await localActivity('Check the claim').checkUpdateClaim(precondition);
  if (check.stage === 'Rejected') return rejectionReport(check.approversReason);
  if (check.stage === 'Error') {
    return { state: 'Stalled', ...check.problem, details: { phase: 'Error' } };
  }
  if (check.stage === 'Applied') {
    return { ...check.progress, details: { phase: 'Approved', isApplied: true } };
  }
  await localActivity('Label the claim with its cluster').labelUpdateClaim(precondition);
  return check.stage === 'Undecided' ? undecidedReport(check) : applyInTurn(pass, check);
}

function undecidedReport({
  current,
  sizes,
  problem,
  canAutoApprove,
  oversize,
}: PendingUpdateCheck): UpdateReport {
  if (canAutoApprove) {
    return { ...AUTO_APPROVAL_REPORT, details: { phase: 'Approved', current, sizes } };
  }
  const report = awaitingApprovalReport({
    warning: problem && CANNOT_APPLY + problem.message,
    note: oversize,
  });
  return { ...report, details: { phase: 'Awaiting', current, sizes } };
}

async function applyInTurn(
  pass: UpdatePass,
  { current, sizes, problem, queuedBehind }: PendingUpdateCheck,
): Promise<UpdateReport | StartOver> {
  if (problem) {
    const message = `${problem.message}. Nothing was changed; edit the claim, or approve it again`;
    return {
      state: 'Stalled',
      reason: problem.reason,
      message,
      details: { phase: 'Error', current },
    };
  }
  const details: UpdateClaimDetails = { phase: 'Approved', current, sizes };
  if (queuedBehind) {
    return {
      state: 'Progressing',
      reason: 'Queued',
      message: `Queued behind ${queuedBehind}`,
      details,
    };
  }
  await pass.progress('Applying', "Writing the change into the cluster's spec", details);
  await localActivity("Write the change into the cluster's spec").applyUpdateClaim(
    pass.precondition,
  );
  return START_OVER;
}
