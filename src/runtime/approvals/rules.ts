import type { ApprovalSpec, Decision } from '../../api/approval.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { ObjectReader } from '../readers.ts';

/** Identifies one question to an approver, among those about one object. */
export type Question = Pick<ApprovalSpec, 'topic' | 'change' | 'stage'>;

/** A question as it is shown to an approver. */
export interface ApprovalRequest
  extends Question, Pick<ApprovalSpec, 'revision' | 'summary' | 'clusters'> {
  /** The object does not wait for the answer yet. */
  isUpcoming?: boolean;
}

export type Answer = Pick<Decision, 'answer' | 'reason'>;

/** A decision that the object's own status shows. */
export interface StatusDecision extends Answer {
  request: ApprovalRequest;
  /** Whether Slipway has yet to act on it. It then gets a record, even if no Approval was open. */
  isNew: boolean;
}

/** How the objects of one kind ask for approvals, and what a decision does to them. */
export interface ApprovalRules<T extends KubeObject & { status?: unknown }> {
  /** False if the object can have no open Approval, which saves looking for one. */
  mayAsk(object: T): boolean;
  /** What the object's status waits for, now or at a later stage. */
  requestsOf(object: T): ApprovalRequest[];
  /** What would change, without the values of Secrets. Only the worker calls this. */
  fetchDiff(object: T, request: ApprovalRequest, hub: ObjectReader): Promise<string>;
  /** The status once it shows the decision, or undefined if the decision no longer applies. Safe to repeat. */
  statusAfter(object: T, asked: ApprovalSpec, decision: Decision): T['status'] | undefined;
  /** The decisions in the status. Someone may have written them there without an Approval. */
  decisionsIn(object: T): StatusDecision[];
}

export const isSameQuestion = (a: Question, b: Question): boolean =>
  a.topic === b.topic && a.change === b.change && a.stage === b.stage;
