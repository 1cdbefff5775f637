import type { Peer } from '../src/api/peering-settings.ts';
import type { Report } from '../src/domain/status.ts';
import type { Subject } from '../temporal/contract.ts';
import { startOver } from './failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { onMember, quickly } from './steps.ts';

/** A member, from registration to leaving the fleet. The monitor supplies its reachability. */
export const cluster = (subject: Subject<'Cluster'>): Promise<void> =>
  runLifecycle(subject, { converge: admit, finalize: unregister, whilePaused: noteDecision });

async function noteDecision({ ticket, facts }: Pass<'Cluster'>): Promise<void> {
  if (!facts.isUnnoted) return;
  await quickly('Note the decision and the identity, for backups').noteDecision(ticket);
  throw startOver();
}

async function admit(pass: Pass<'Cluster'>): Promise<Report<{ peering: Peer }>> {
  const { ticket, facts } = pass;
  const { state, probeError, hasAnswered, missingLabels, identityConflict } = facts;
  await noteDecision(pass);
  const approve = `run "slipway approve cluster/${ticket.name}"`;
  if (state === 'Rejected') {
    return {
      state: 'NotReady',
      reason: 'Rejected',
      message: `Rejected, so nothing is delivered to it; to change that, ${approve}`,
    };
  }
  await quickly('Check the credentials').checkCredentials(ticket);
  if (identityConflict) return { state: 'Stalled', ...identityConflict };
  if (missingLabels) {
    await quickly('Label it with its platform').labelCluster(ticket, missingLabels);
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
    const held = facts.isFailoverHeld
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
  if (!facts.isOpenToPeers) return ready;
  const peering = await onMember('Prepare it for peering').prepareCluster(ticket);
  if (peering.answeredBy === 'Slipway') {
    await onMember('Fill in and sign nonces').answerNonces(ticket);
  }
  return { ...ready, details: { peering } };
}

/** Nothing is removed from the member: leaving the fleet must not stop its workloads. */
async function unregister({ ticket }: Pass<'Cluster'>): Promise<Finished> {
  await quickly('Remember which cluster it was').rememberIdentity(ticket);
  await quickly('Forget the credentials').forgetCredentials(ticket);
  return FINISHED;
}
