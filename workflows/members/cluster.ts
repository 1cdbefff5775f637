import type { Peer } from '../../src/api/peering-settings.ts';
import type { Report } from '../../src/api/status.ts';
import type { Precondition, Subject } from '../../temporal/contract.ts';
import { startOver } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';

/** Prepares a member that is open to peers. Peering builds on members, so the step is passed in. */
export type PrepareForPeering = (precondition: Precondition<'Cluster'>) => Promise<Peer>;

/** A member, from registration to leaving the fleet. The monitor supplies its reachability. */
export function createClusterWorkflow(prepareForPeering: PrepareForPeering) {
  return (subject: Subject<'Cluster'>): Promise<void> =>
    runLifecycle(subject, {
      converge: (pass) => admit(pass, prepareForPeering),
      finalize: unregister,
      whilePaused: noteDecision,
    });
}

async function noteDecision({ precondition, inputs }: Pass<'Cluster'>): Promise<void> {
  if (!inputs.isUnnoted) return;
  await localActivity('Note the decision and the identity, for backups').noteDecision(precondition);
  throw startOver();
}

async function admit(
  pass: Pass<'Cluster'>,
  prepareForPeering: PrepareForPeering,
): Promise<Report<{ peering: Peer }>> {
  const { precondition, inputs } = pass;
  const { state, probeError, hasAnswered, missingLabels, identityConflict } = inputs;
  await noteDecision(pass);
  const approve = `run "slipway approve cluster/${precondition.name}"`;
  if (state === 'Rejected') {
    return {
      state: 'NotReady',
      reason: 'Rejected',
      message: `Rejected, so nothing is delivered to it; to change that, ${approve}`,
    };
  }
  await localActivity('Check the credentials').checkCredentials(precondition);
  if (identityConflict) return { state: 'Stalled', ...identityConflict };
  if (missingLabels) {
    await localActivity('Label it with its platform').labelCluster(precondition, missingLabels);
  }
  if (state === 'Pending') {
    const trouble = probeError ? `. It does not answer: ${probeError}` : '';
    return {
      state: 'Progressing',
      reason: 'AwaitingApproval',
      message: `Waiting for an administrator to ${approve}${trouble}`,
    };
  }
  if (probeError) {
    const held = inputs.isFailoverHeld
      ? ". Applications do not fail over from it for now, since the fault may be the hub's; if it is really down, give it a NoExecute taint"
      : '';
    return {
      state: 'NotReady',
      reason: 'Offline',
      message: `It does not answer (${probeError}); check the cluster, its address and its credentials${held}`,
    };
  }
  if (state === 'Offline' || !hasAnswered) {
    return { state: 'Progressing', reason: 'Probing', message: 'Waiting for it to answer a probe' };
  }
  const ready: Report = { state: 'Ready', reason: 'Approved', message: 'Approved and answering' };
  if (!inputs.isOpenToPeers) return ready;
  return { ...ready, details: { peering: await prepareForPeering(precondition) } };
}

/** Nothing is removed from the member: leaving the fleet must not stop its workloads. */
async function unregister({ precondition }: Pass<'Cluster'>): Promise<Finished> {
  await localActivity('Remember which cluster it was').rememberIdentity(precondition);
  await localActivity('Forget the credentials').forgetCredentials(precondition);
  return FINISHED;
}
