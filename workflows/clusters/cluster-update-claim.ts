import type { Report } from '../../src/api/status.ts';
import { AUTO_APPROVAL_MESSAGE, CANNOT_APPLY } from '../../src/clusters/approval/reports.ts';
import type { UpdateClaimDetails } from '../../src/clusters/update-claims/lifecycle.ts';
import type { Subject } from '../../temporal/contract.ts';
import { startOver } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';

type UpdateReport = Report<UpdateClaimDetails>;

/** A request to change a cluster: approved, queued, applied once, and followed. The work is `provisionedCluster`'s. */
export const clusterUpdateClaim = (subject: Subject<'ClusterUpdateClaim'>): Promise<void> =>
  runLifecycle(subject, { converge: fulfil, finalize: () => Promise.resolve(FINISHED) });

async function fulfil(pass: Pass<'ClusterUpdateClaim'>): Promise<UpdateReport> {
  const { precondition, inputs } = pass;
  if (inputs.stage === 'Error') {
    return { state: 'Stalled', ...inputs.problem, details: { phase: 'Error' } };
  }
  if (inputs.stage === 'Rejected') {
    const message = `Rejected${inputs.words ? `: ${inputs.words}` : ''}; an edit of the claim asks again`;
    return { state: 'NotReady', reason: 'Rejected', message, details: { phase: 'Rejected' } };
  }
  if (inputs.stage === 'Applied') {
    return { ...inputs.progress, details: { phase: 'Approved', isApplied: true } };
  }

  await localActivity('Label it with its cluster').labelUpdateClaim(precondition);
  const { current, problem, queuedBehind, approvesItself } = inputs;
  const saying = (
    phase: UpdateClaimDetails['phase'],
    reason: string,
    message: string,
  ): UpdateReport => ({
    state: phase === 'Error' ? 'Stalled' : 'Progressing',
    reason,
    message,
    details: { phase, current },
  });
  if (inputs.stage === 'Undecided') {
    const warning = problem ? `, but ${CANNOT_APPLY}${problem.message}` : '';
    return approvesItself
      ? saying('Approved', 'AutoApproved', AUTO_APPROVAL_MESSAGE)
      : saying('Awaiting', 'AwaitingApproval', `Waiting for approval${warning}`);
  }
  if (problem) {
    return saying(
      'Error',
      problem.reason,
      `${problem.message}. Nothing was changed; edit the claim, or approve it again`,
    );
  }
  if (queuedBehind) return saying('Approved', 'Queued', `Queued behind ${queuedBehind}`);

  await pass.report(saying('Approved', 'Applying', "Writing it into the cluster's spec"));
  await localActivity("Write it into the cluster's spec").applyUpdateClaim(precondition);
  throw startOver();
}
