import { workflowIdOf, type Subject } from '../../temporal/contract.ts';
import type { Signaller } from '../signals/signaller.ts';

/**
 * Wakes a workflow when what it made has drifted, as its lifecycle's `findDrift` reports it. A
 * difference is signalled once, and only when it is seen twice: just after a write of Slipway's own,
 * two watches may disagree for a moment.
 */
export class DriftDetector {
  /** By workflow id. */
  readonly #lastSeen = new Map<string, { drift: string; isSignalled: boolean }>();
  readonly #signaller: Signaller;
  readonly #checkAgainSoon: (workflowId: string) => void;

  constructor(signaller: Signaller, checkAgainSoon: (workflowId: string) => void) {
    this.#signaller = signaller;
    this.#checkAgainSoon = checkAgainSoon;
  }

  note(subject: Subject, drift: string | undefined): void {
    const id = workflowIdOf(subject);
    const last = this.#lastSeen.get(id);
    if (!drift) {
      this.#lastSeen.delete(id);
    } else if (drift !== last?.drift) {
      this.#lastSeen.set(id, { drift, isSignalled: false });
      this.#checkAgainSoon(id);
    } else if (!last.isSignalled) {
      last.isSignalled = true;
      this.#signaller.wakeForMember(subject, subject.cluster ?? subject.name);
    }
  }

  /** After this, a difference that is still there is signalled again. */
  forget(subject: Subject): void {
    this.#lastSeen.delete(workflowIdOf(subject));
  }
}
