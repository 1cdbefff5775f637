// What a Cluster reports about its approval and its reachability.
import type { Report } from '../../api/status.ts';
import type { MemberInputs } from './inputs.ts';

const approveCommand = (name: string): string => `"slipway approve cluster/${name}"`;

export const MEMBER_READY: Report = {
  state: 'Ready',
  reason: 'Approved',
  message: 'Approved and answering',
};

export const rejectedMemberReport = (name: string): Report => ({
  state: 'NotReady',
  reason: 'Rejected',
  message: `Rejected, so nothing is delivered to this cluster; run ${approveCommand(name)} to change that`,
});

/** Undefined if the member is approved and answers its probes. */
export function unreadyMemberReport(
  name: string,
  { state, hasAnswered, isFailoverSuspended }: MemberInputs,
  probeError: string | undefined,
): Report | undefined {
  if (state === 'Pending') {
    const warning = probeError ? `. The cluster does not answer: ${probeError}` : '';
    return {
      state: 'Progressing',
      reason: 'AwaitingApproval',
      message: `Waiting for an administrator to run ${approveCommand(name)}${warning}`,
    };
  }
  if (probeError) {
    const note = isFailoverSuspended
      ? ". Applications do not fail over from it for now, because the fault may be the hub's. If the cluster is really down, give it a NoExecute taint"
      : '';
    return {
      state: 'NotReady',
      reason: 'Offline',
      message: `The cluster does not answer (${probeError}); check the cluster, its address and its credentials${note}`,
    };
  }
  if (state === 'Offline' || !hasAnswered) {
    return {
      state: 'Progressing',
      reason: 'Probing',
      message: 'Waiting for the cluster to answer a probe',
    };
  }
  return undefined;
}
