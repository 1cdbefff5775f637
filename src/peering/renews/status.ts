import type { Renew } from '../../api/liqo.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { AWAITING_PROVIDER, isAnswerCurrent } from '../replication/replicated.ts';

/** The provider's message, if the provider refuses to answer this copy. */
export function rejectionOf(copy: Renew): string | undefined {
  const report = isAnswerCurrent(copy) ? reportFromConditions(copy.status?.conditions) : undefined;
  return report?.state === 'Stalled' || report?.state === 'NotReady' ? report.message : undefined;
}

/** The reason that an original shows when its copy is in this state. */
export function renewReasonOf(copy: Renew): 'Refused' | 'Answered' | 'AwaitingProvider' {
  if (rejectionOf(copy) !== undefined) return 'Refused';
  return copy.status?.authParams ? 'Answered' : 'AwaitingProvider';
}

export function toOriginalRenewReport(copy: Renew): Report {
  const reason = renewReasonOf(copy);
  switch (reason) {
    case 'Refused':
      return { state: 'NotReady', reason, message: `The provider says: ${rejectionOf(copy)}` };
    case 'Answered':
      return { state: 'Ready', reason, message: 'The provider has answered' };
    case 'AwaitingProvider':
      return AWAITING_PROVIDER;
  }
}
