// A claim's `status.reason`. It holds the approver's own text if there is one, and otherwise a text of
// the original API, which scripts may match.
import { reportFromConditions, type Report } from '../../api/status.ts';
import type { AnyClaim } from './decision.ts';
import { AUTO_APPROVAL_MESSAGE, AUTO_APPROVED, describeRejection } from './reports.ts';

/** The default `status.reason`, by phase. In the phase Error, it is by the reason of the Stalled condition. */
type DefaultReasons = Partial<Record<string, string>>;

export const CLAIM_REASONS = {
  Awaiting: 'Waiting for admin approval',
  Approved: 'Administrator approve the claim',
  Rejected: 'Administrator reject the claim',
  'Cluster Deleted': 'cluster is deleted',
} satisfies DefaultReasons;

export const UPDATE_CLAIM_REASONS = {
  Awaiting: 'Waiting for admin approval',
  Approved: 'Admin approved',
  Rejected: 'Administrator rejected the claim',
  ClusterNotFound: 'Cluster not found',
  ClusterDeleting: 'Cluster is deleting',
  NotBuiltHere: 'Cluster type is not created type',
  // The misspelling is the original's.
  Stale:
    'The number of nodes at the time of creation of the clusterupdataclaim differs from the current number of nodes.',
} satisfies DefaultReasons;

/** The `status.reason` of a claim that is about to show `report` in `phase`. */
export function statusReasonFor(
  claim: AnyClaim,
  phase: string | undefined,
  report: Report<unknown>,
  defaults: DefaultReasons,
): string | undefined {
  if (report.reason === AUTO_APPROVED) return AUTO_APPROVAL_MESSAGE;
  if (phase === 'Approved' || phase === 'Rejected') {
    return approversReasonFor(claim, phase, defaults) ?? defaults[phase];
  }
  if (phase && defaults[phase]) return defaults[phase];
  if (report.state === 'Stalled') return defaults[report.reason] ?? report.reason;
  return claim.status?.reason;
}

/**
 * The text that the approver wrote with this decision, if any. An approver who patches only
 * `status.phase` leaves the reason of the previous phase in place, and that text is not theirs.
 */
export function approversReasonFor(
  { status }: AnyClaim,
  decision: 'Approved' | 'Rejected',
  defaults: DefaultReasons,
): string | undefined {
  const reason = status?.reason;
  if (status?.phase !== decision || !reason) return undefined;
  if (Object.values(defaults).includes(reason)) return undefined;

  const last = reportFromConditions(status.conditions);
  if (last?.state === 'Stalled' && last.reason === reason) return undefined;
  if (decision === 'Rejected') return reason === AUTO_APPROVAL_MESSAGE ? undefined : reason;
  // The last message is the only record of the text that came with a rejection.
  const isFromRejection =
    last?.reason === 'Rejected' && last.message.startsWith(describeRejection(reason));
  return isFromRejection ? undefined : reason;
}
