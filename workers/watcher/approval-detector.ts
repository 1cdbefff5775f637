import { approvalLabels, openApprovals, type Approval } from '../../src/api/approval.ts';
import { keyIn } from '../../src/kube/objects.ts';
import { isAbout, subjectLabelOf } from '../../src/runtime/approvals/objects.ts';
import { isSameQuestion } from '../../src/runtime/approvals/rules.ts';
import { subjectOf, type Lifecycle, type ManagedObject } from '../../src/runtime/lifecycle.ts';
import { workflowIdOf, type Subject } from '../../temporal/contract.ts';
import type { Signaller } from '../signals/signaller.ts';
import type { Cache } from './cache.ts';

/** Wakes the subject of an Approval that has been decided, or that is missing or left over. */
export class ApprovalDetector {
  readonly #cache: Cache;
  readonly #lifecycles: readonly Lifecycle[];
  readonly #signaller: Signaller;

  constructor(cache: Cache, lifecycles: readonly Lifecycle[], signaller: Signaller) {
    this.#cache = cache;
    this.#lifecycles = lifecycles.filter(({ approvalRules }) => approvalRules);
    this.#signaller = signaller;
  }

  /** Takes an open Approval that was added or changed. */
  onChange(approval: Approval): void {
    const subject = approval.spec.decision && this.#subjectOf(approval);
    if (subject) this.#signaller.wake(subject);
  }

  resync(): void {
    const bySubject = new Map<string, { subject: Subject; open: Approval[] }>();
    for (const approval of this.#cache.objects(openApprovals).values()) {
      const subject = this.#subjectOf(approval);
      if (!subject) continue;
      const entry = bySubject.get(workflowIdOf(subject)) ?? { subject, open: [] };
      entry.open.push(approval);
      bySubject.set(workflowIdOf(subject), entry);
    }
    for (const lifecycle of this.#lifecycles) {
      for (const object of this.#cache.objects(lifecycle.kind).values()) {
        const subject = subjectOf(lifecycle, object);
        const open = bySubject.get(workflowIdOf(subject))?.open ?? [];
        bySubject.delete(workflowIdOf(subject));
        if (!isInStep(lifecycle, object, open)) this.#signaller.wake(subject);
      }
    }
    for (const { subject: gone } of bySubject.values()) this.#signaller.wake(gone);
  }

  /** Undefined for an Approval that its subject's workflow would not find. */
  #subjectOf({ metadata, spec }: Approval): Subject | undefined {
    const kind = this.#lifecycles.find((each) => each.kind.kind === spec.subject.kind)?.kind;
    const isLabelled = metadata.labels?.[approvalLabels.subject] === subjectLabelOf(spec.subject);
    if (!kind || !isLabelled) return undefined;
    return { kind: kind.kind, ...keyIn(kind, { ...metadata, name: spec.subject.name }) };
  }
}

function isInStep(
  { kind, approvalRules: rules }: Lifecycle,
  object: ManagedObject,
  open: readonly Approval[],
): boolean {
  const mayAsk = rules?.mayAsk(object) && !object.metadata.deletionTimestamp;
  const requests = mayAsk ? (rules?.requestsOf(object) ?? []) : [];
  const asked = open.filter((each) => isAbout(each, kind.kind, object) && !each.spec.decision);
  return (
    open.length === requests.length &&
    requests.every((request) => asked.some(({ spec }) => isSameQuestion(spec, request)))
  );
}
