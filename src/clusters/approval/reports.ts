// What both kinds of claim report about their approval.
import type { Report } from '../../api/status.ts';

/** Reasons of the Ready condition that other code acts on. */
export const AUTO_APPROVED = 'AutoApproved';
export const APPROVED_ELSEWHERE = 'ApprovedElsewhere';
export const APPROVAL_OUTGROWN = 'ApprovalOutgrown';

export const AUTO_APPROVAL_MESSAGE = "Approved automatically, within the account's limits";

export const FOREIGN_CLAIM_MESSAGE =
  'This claim comes from another hub or from a backup, so its cluster may exist already. Approve it here only if you want a new cluster';

/** In the message of a waiting claim, these introduce the problem that an approval would run into. */
export const CANNOT_BUILD = 'the cluster cannot be built: ';
export const CANNOT_APPLY = 'the change cannot be applied: ';

export type ApprovalReport<Phase> = Report<{ phase: Phase }>;

export const AUTO_APPROVAL_REPORT: ApprovalReport<'Approved'> = {
  state: 'Progressing',
  reason: AUTO_APPROVED,
  message: AUTO_APPROVAL_MESSAGE,
  details: { phase: 'Approved' },
};

export function awaitingApprovalReport(remarks: {
  /** Why an approval would fail now. It starts with `CANNOT_BUILD` or `CANNOT_APPLY`. */
  warning?: string;
  /** A further sentence for the approver. */
  note?: string;
}): ApprovalReport<'Awaiting'> {
  const warning = remarks.warning ? `, but ${remarks.warning}` : '';
  const note = remarks.note ? `. ${remarks.note}` : '';
  return {
    state: 'Progressing',
    reason: 'AwaitingApproval',
    message: `Waiting for approval${warning}${note}`,
    details: { phase: 'Awaiting' },
  };
}

/** How the message of a rejected claim begins. */
export const describeRejection = (approversReason: string | undefined): string =>
  approversReason ? `Rejected: ${approversReason}` : 'Rejected';

export const rejectionReport = (
  approversReason: string | undefined,
): ApprovalReport<'Rejected'> => ({
  state: 'NotReady',
  reason: 'Rejected',
  message: `${describeRejection(approversReason)}; edit the claim to ask again`,
  details: { phase: 'Rejected' },
});

/** Withdraws an approval. The hub lets an approved claim go back to Awaiting only by way of Error. */
export const foreignApprovalReport = (message: string): ApprovalReport<'Error'> => ({
  state: 'Stalled',
  reason: APPROVED_ELSEWHERE,
  message,
  details: { phase: 'Error' },
});

/** Withdraws an automatic approval. The next pass finds the claim undecided. */
export const outgrownApprovalReport = (oversize = ''): ApprovalReport<'Error'> => ({
  state: 'Progressing',
  reason: APPROVAL_OUTGROWN,
  message: `The automatic approval is withdrawn. ${oversize}`,
  details: { phase: 'Error' },
});
