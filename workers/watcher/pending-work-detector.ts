import { workflowIdOf, type Subject } from '../../temporal/contract.ts';
import type { Signaller } from '../signals/signaller.ts';

/**
 * Wakes a workflow when its lifecycle's `findPendingWork` returns a fingerprint. Each
 * fingerprint is signalled once, and only when it is seen twice: just after a write of Slipway's own,
 * two watches may disagree for a moment.
 */
export class PendingWorkDetector {
  /** By workflow id. */
  readonly #lastSeen = new Map<string, { fingerprint: string; isSignalled: boolean }>();
  readonly #signaller: Signaller;
  readonly #checkAgainSoon: (workflowId: string) => void;

  constructor(signaller: Signaller, checkAgainSoon: (workflowId: string) => void) {
    this.#signaller = signaller;
    this.#checkAgainSoon = checkAgainSoon;
  }

  note(subject: Subject, fingerprint: string | undefined): void {
    const id = workflowIdOf(subject);
    const last = this.#lastSeen.get(id);
    if (!fingerprint) {
      this.#lastSeen.delete(id);
    } else if (fingerprint !== last?.fingerprint) {
      this.#lastSeen.set(id, { fingerprint, isSignalled: false });
      this.#checkAgainSoon(id);
    } else if (!last.isSignalled) {
      last.isSignalled = true;
      this.#signaller.wakeForMember(subject, subject.cluster ?? subject.name);
    }
  }

  /** After this, work that is still pending is signalled again. */
  forget(subject: Subject): void {
    this.#lastSeen.delete(workflowIdOf(subject));
  }
}
