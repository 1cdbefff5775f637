import { closeIfOrphaned } from '../../activities/runtime/approvals.ts';
import { openApprovals, type Approval } from '../../src/api/approval.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { subjectKeyOf } from '../../src/runtime/approvals/objects.ts';
import { isSameQuestion } from '../../src/runtime/approvals/rules.ts';
import { subjectOf, type Lifecycle, type ManagedObject } from '../../src/runtime/lifecycle.ts';
import type { InputDetectorOptions } from './input-detector.ts';

/** Wakes the subject of an Approval that has been decided, or that is missing or left over. */
export class ApprovalDetector {
  readonly #hub: KubeClient;
  readonly #options: InputDetectorOptions;

  constructor(hub: KubeClient, options: InputDetectorOptions) {
    this.#hub = hub;
    this.#options = options;
  }

  /** Takes an open Approval that was added or changed. */
  onChange(approval: Approval): void {
    const { subject, decision } = approval.spec;
    const kind = this.#options.lifecycles.find((each) => each.kind.kind === subject.kind)?.kind;
    if (!kind || !decision) return;
    this.#options.signaller.wake({ kind: kind.kind, ...subjectKeyOf(approval, kind) });
  }

  resync(): void {
    const { cache, lifecycles, queue, signaller } = this.#options;
    const all = [...cache.objects(openApprovals).values()];
    for (const lifecycle of lifecycles.filter(({ approvalRules }) => approvalRules)) {
      const ofKind = all.filter(({ spec }) => spec.subject.kind === lifecycle.kind.kind);
      const byUid = Map.groupBy(ofKind, ({ spec }): string | undefined => spec.subject.uid);
      for (const object of cache.objects(lifecycle.kind).values()) {
        const open = byUid.get(object.metadata.uid) ?? [];
        byUid.delete(object.metadata.uid);
        if (!isInStep(lifecycle, object, open)) signaller.wake(subjectOf(lifecycle, object));
      }
      // These have no subject, and so no workflow that would close them.
      for (const orphan of [...byUid.values()].flat()) {
        queue.add(`approval ${keyText(orphan.metadata)}`, () =>
          closeIfOrphaned(this.#hub, lifecycle.kind, orphan),
        );
      }
    }
  }
}

function isInStep(
  { approvalRules: rules }: Lifecycle,
  object: ManagedObject,
  open: readonly Approval[],
): boolean {
  if (!rules?.mayAsk(object) || object.metadata.deletionTimestamp) return true;
  const requests = rules.requestsOf(object);
  const undecided = open.filter(({ spec }) => !spec.decision);
  return (
    open.length === requests.length &&
    requests.every((request) => undecided.some(({ spec }) => isSameQuestion(spec, request)))
  );
}
