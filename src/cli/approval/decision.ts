import type { Approval } from '../../api/approval.ts';
import type { Answer } from '../../runtime/approvals/rules.ts';

/** What a person decided, with the options of `slipway approve` and `slipway reject`. */
export interface GivenDecision extends Answer {
  generation?: number;
  revision?: number;
  stage?: string;
}

/** A decision that has been checked, and is ready to be written. */
export interface PreparedDecision {
  /** It has no `metadata.uid` if Slipway has not asked for this decision, so that the command creates it. */
  approval: Approval;
  /** Further sentences for the approver. */
  remarks: string[];
  /** Runs once the decision is on record. */
  afterwards?(): Promise<void>;
}
