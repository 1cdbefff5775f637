import { AUTO_APPROVAL, UNAPPLICABLE } from '../src/domain/claim.ts';
import type { Report } from '../src/domain/status.ts';
import type { UpdateClaimDetails } from '../src/lifecycles/cluster-update-claim.ts';
import type { Subject } from '../temporal/contract.ts';
import { startOver } from './failures.ts';
import { FINISHED, runLifecycle, type Pass } from './lifecycle.ts';
import { quickly } from './steps.ts';

type UpdateReport = Report<UpdateClaimDetails>;

/** A request to change a cluster: approved, queued, applied once, and followed. The work is `provisionedCluster`'s. */
export const clusterUpdateClaim = (subject: Subject<'ClusterUpdateClaim'>): Promise<void> =>
  runLifecycle(subject, { converge: fulfil, finalize: () => Promise.resolve(FINISHED) });

async function fulfil(pass: Pass<'ClusterUpdateClaim'>): Promise<UpdateReport> {
  const { ticket, facts } = pass;
  if (facts.stage === 'Error') {
    return { state: 'Stalled', ...facts.problem, details: { phase: 'Error' } };
  }
  if (facts.stage === 'Rejected') {
    const message = `Rejected${facts.words ? `: ${facts.words}` : ''}; an edit of the claim asks again`;
    return { state: 'NotReady', reason: 'Rejected', message, details: { phase: 'Rejected' } };
  }
  if (facts.stage === 'Applied') {
    return { ...facts.progress, details: { phase: 'Approved', isApplied: true } };
  }

  await quickly('Label it with its cluster').labelUpdateClaim(ticket);
  const { current, problem, queuedBehind, approvesItself } = facts;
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
  if (facts.stage === 'Undecided') {
    const warning = problem ? `, but ${UNAPPLICABLE}${problem.message}` : '';
    return approvesItself
      ? saying('Approved', 'AutoApproved', AUTO_APPROVAL)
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
  await quickly("Write it into the cluster's spec").applyUpdateClaim(ticket);
  throw startOver();
}
