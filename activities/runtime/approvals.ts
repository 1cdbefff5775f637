// Keeps an object's Approvals in step with its status, and carries their decisions into that status.
// Workflows read only the status, so a decision outlasts its Approval, and a restore.
import { isDeepStrictEqual } from 'node:util';
import {
  approvalLabels,
  approvals,
  KEPT_DECISIONS,
  MAX_REASON_LENGTH,
  openApprovals,
  UNKNOWN_NAME,
  type Approval,
  type ApprovalSpec,
  type ApprovalState,
  type Decision,
} from '../../src/api/approval.ts';
import { truncate } from '../../src/common/text.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { metadataOf, type Resource } from '../../src/kube/objects.ts';
import {
  byTimeOfDecision,
  isAbout,
  newApproval,
  selectionOf,
  shows,
  stateOfApproval,
  stateOfRequest,
  subjectKeyOf,
  type SubjectKey,
} from '../../src/runtime/approvals/objects.ts';
import {
  isSameQuestion,
  type ApprovalRequest,
  type ApprovalRules,
  type StatusDecision,
} from '../../src/runtime/approvals/rules.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';

/** A report makes its Approvals just before it writes the status, so a young one may be ahead of the status. */
const REPORT_UNDER_WAY_MS = 30_000;

/** One reading of an object that may ask for approvals, and the writes to its Approvals. */
export class SubjectApprovals {
  readonly #hub: KubeClient;
  readonly #lifecycle: Lifecycle;
  readonly #rules: ApprovalRules<ManagedObject>;
  readonly #object: ManagedObject;

  private constructor(
    hub: KubeClient,
    lifecycle: Lifecycle,
    rules: ApprovalRules<ManagedObject>,
    object: ManagedObject,
  ) {
    this.#hub = hub;
    this.#lifecycle = lifecycle;
    this.#rules = rules;
    this.#object = object;
  }

  /** Undefined if the object can have no open Approval. */
  static of(
    hub: KubeClient,
    lifecycle: Lifecycle,
    object: ManagedObject,
  ): SubjectApprovals | undefined {
    const rules = lifecycle.approvalRules;
    return rules?.mayAsk(object) ? new SubjectApprovals(hub, lifecycle, rules, object) : undefined;
  }

  /** Acts on the decisions that people have made. Returns whether the object must be read again. */
  async takeDecisions(): Promise<boolean> {
    const open = await fetchOpen(this.#hub, this.#subject);
    const [decided] = open.filter(({ spec }) => spec.decision).sort(byTimeOfDecision);
    if (decided?.spec.decision) {
      await this.#carryOut(decided, decided.spec.decision);
      return true;
    }
    const closed = new Set<Approval | undefined>();
    for (const decision of this.#rules.decisionsIn(this.#object)) {
      closed.add(await this.#recordAnonymous(decision, open));
    }
    await this.#repair(open.filter((approval) => !closed.has(approval)));
    return false;
  }

  /** Leaves exactly the Approvals open that the object asks for once it has this status. */
  async askFor(status: ManagedObject['status']): Promise<void> {
    const object = { ...this.#object, status };
    const undecided = new Set(
      (await fetchOpen(this.#hub, this.#subject)).filter(({ spec }) => !spec.decision),
    );
    for (const request of this.#requestsOf(object)) {
      const existing = [...undecided].find((each) => this.#owns(each) && shows(each, request));
      if (existing) {
        undecided.delete(existing);
        await setState(this.#hub, existing, stateOfRequest(request));
      } else {
        await this.#hub.create(approvals, await this.#draft(object, request));
      }
    }
    for (const surplus of undecided) await withdraw(this.#hub, surplus);
  }

  get #subject(): SubjectKey {
    return { ...this.#object.metadata, kind: this.#lifecycle.kind.kind };
  }

  #owns(approval: Approval): boolean {
    return isAbout(approval, this.#subject.kind, this.#object);
  }

  #asks(approval: Approval, request: ApprovalRequest): boolean {
    return this.#owns(approval) && isSameQuestion(approval.spec, request);
  }

  #requestsOf(object: ManagedObject): ApprovalRequest[] {
    return object.metadata.deletionTimestamp ? [] : this.#rules.requestsOf(object);
  }

  async #draft(object: ManagedObject, request: ApprovalRequest): Promise<Approval> {
    const diff = await this.#rules.fetchDiff(object, request, this.#hub);
    return newApproval(this.#subject.kind, object, request, diff);
  }

  /** The status is written first. After a crash the decision is carried out again, which changes nothing. */
  async #carryOut(approval: Approval, decision: Decision): Promise<void> {
    const object = this.#object;
    const isCurrent = this.#owns(approval) && !object.metadata.deletionTimestamp;
    const status = isCurrent ? this.#rules.statusAfter(object, approval.spec, decision) : undefined;
    if (!status) return closeWithoutEffect(this.#hub, approval);
    if (!isDeepStrictEqual(status, object.status)) {
      await this.#hub.replace(this.#lifecycle.kind, { ...object, status }, 'status');
    }
    const shown = await this.#describeAgain({ ...object, status }, approval);
    await close(this.#hub, approval, { ...shown, decision: { ...decision, tookEffect: true } });
  }

  /** An approver may have created an Approval of this topic, so the record takes Slipway's description. */
  async #describeAgain(object: ManagedObject, { spec }: Approval): Promise<Partial<ApprovalSpec>> {
    const [shown] = spec.topic === 'Request' ? this.#rules.decisionsIn(object) : [];
    return shown ? (await this.#draft(object, shown.request)).spec : {};
  }

  /** Records a decision that someone wrote straight into the status. Returns the Approval that it closed, if any. */
  async #recordAnonymous(
    { request, answer, reason, isNew }: StatusDecision,
    open: readonly Approval[],
  ): Promise<Approval | undefined> {
    const asked = open.find((each) => this.#asks(each, request));
    if (!asked && !isNew) return undefined;
    const all = await this.#hub.list(approvals, selectionOf(this.#subject));
    const decided = all.filter((each) => this.#asks(each, request) && each.spec.decision);
    if (decided.sort(byTimeOfDecision).at(-1)?.spec.decision?.answer === answer) return undefined;

    const approval =
      asked ?? (await this.#hub.create(approvals, await this.#draft(this.#object, request)));
    const why = reason && truncate(reason, MAX_REASON_LENGTH);
    await close(this.#hub, approval, {
      decision: { answer, by: UNKNOWN_NAME, reason: why, tookEffect: true },
    });
    return approval;
  }

  /** Makes up for an Approval that someone deleted, or that a race left behind. Reports do all else. */
  async #repair(open: readonly Approval[]): Promise<void> {
    const { metadata, status } = this.#object;
    if (status?.observedGeneration !== metadata.generation) return;
    const requests = this.#requestsOf(this.#object);
    for (const request of requests) {
      if (open.some((approval) => this.#asks(approval, request))) continue;
      await this.#hub.create(approvals, await this.#draft(this.#object, request));
    }
    for (const approval of open) {
      const age = Date.now() - Date.parse(approval.metadata.creationTimestamp ?? '');
      if (age > REPORT_UNDER_WAY_MS && !requests.some((request) => this.#asks(approval, request))) {
        await withdraw(this.#hub, approval);
      }
    }
  }
}

/** For a subject that is about to go. The decisions on it are kept. */
export async function closeApprovalsOf(hub: KubeClient, subject: SubjectKey): Promise<void> {
  for (const approval of await fetchOpen(hub, subject)) await closeWithoutEffect(hub, approval);
}

/** For an Approval whose subject may have gone without its finalizer, or may have been restored under a new UID. */
export async function closeIfOrphaned(
  hub: KubeClient,
  kind: Resource,
  { metadata }: Approval,
): Promise<void> {
  const approval = await hub.get(approvals, metadata);
  if (!approval || stateOfApproval(approval) === 'Closed') return;
  const subject = await hub.get(metadataOf(kind), subjectKeyOf(approval, kind));
  if (!subject || !isAbout(approval, kind.kind, subject)) await closeWithoutEffect(hub, approval);
}

function closeWithoutEffect(hub: KubeClient, approval: Approval): Promise<void> {
  const { decision } = approval.spec;
  return decision
    ? close(hub, approval, { decision: { ...decision, tookEffect: false } })
    : withdraw(hub, approval);
}

function fetchOpen(hub: KubeClient, subject: SubjectKey): Promise<Approval[]> {
  const { namespace, labelSelector } = selectionOf(subject);
  return hub.list(approvals, {
    namespace,
    labelSelector: `${labelSelector},${openApprovals.labelSelector}`,
  });
}

/** Fails with a conflict if someone has decided meanwhile, so that no decision is lost. */
const withdraw = (hub: KubeClient, { metadata }: Approval): Promise<void> =>
  hub.delete(approvals, metadata, { resourceVersion: metadata.resourceVersion });

async function setState(hub: KubeClient, approval: Approval, state: ApprovalState): Promise<void> {
  if (stateOfApproval(approval) === state) return;
  await hub.patch(approvals, approval.metadata, {
    metadata: { labels: { [approvalLabels.state]: state } },
  });
}

async function close(
  hub: KubeClient,
  approval: Approval,
  { decision, ...shown }: Partial<ApprovalSpec> & { decision: Decision },
): Promise<void> {
  const { metadata } = approval;
  const state: ApprovalState = 'Closed';
  // With its milliseconds, because it tells which of two decisions on one question came last.
  const recordedAt = new Date().toISOString();
  await hub.patch(approvals, metadata, {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      labels: { [approvalLabels.state]: state },
    },
    spec: { ...shown, decision: { at: recordedAt, ...decision, recordedAt } },
  });
  await dropOldestDecisions(hub, approval);
}

async function dropOldestDecisions(hub: KubeClient, { metadata, spec }: Approval): Promise<void> {
  const selection = {
    namespace: metadata.namespace,
    labelSelector: `${approvalLabels.state}=Closed,${approvalLabels.subjectKind}=${spec.subject.kind}`,
  };
  if ((await hub.list(metadataOf(approvals), selection)).length <= KEPT_DECISIONS) return;
  const closed = (await hub.list(approvals, selection)).sort(byTimeOfDecision);
  for (const old of closed.slice(0, -KEPT_DECISIONS)) await hub.delete(approvals, old.metadata);
}
