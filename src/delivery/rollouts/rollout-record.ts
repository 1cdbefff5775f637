import type { LateGroup, Progress } from '../../api/rollout.ts';
import type { StagePosition } from '../../runtime/stages/waves.ts';
import type { ProgressUpdate } from './revisions.ts';
import type { RolloutPlan } from './rollout-plan.ts';

/** The most clusters that `status.rollout.waitingFor` names. */
const MAX_WAITING_FOR = 100;

/** The part of `status.rollout` that the workflow writes, as it stands between two reports. */
export class RolloutRecord {
  late: LateGroup[];
  #progress: Progress;
  /** The value of `status.rollout.serial` that the next report expects to find. */
  #serial: number;
  #hasUnreportedProgress = false;

  constructor({ progress, late, serial }: RolloutPlan) {
    this.#progress = progress;
    this.late = late;
    this.#serial = serial;
  }

  get progress(): Progress {
    return this.#progress;
  }

  setProgress(given: Progress): void {
    const progress = { ...given, waitingFor: given.waitingFor?.slice(0, MAX_WAITING_FOR) };
    this.#hasUnreportedProgress ||= JSON.stringify(progress) !== JSON.stringify(this.#progress);
    this.#progress = progress;
  }

  setPosition({ passed, stage, step, soakingSince, waitingFor }: StagePosition): void {
    this.setProgress({
      phase: 'Progressing',
      passed: [...passed],
      stage,
      step,
      soakingSince: soakingSince === undefined ? undefined : new Date(soakingSince).toISOString(),
      waitingFor,
    });
  }

  setWaitingFor(waitingFor: string[]): void {
    this.setProgress({ ...this.#progress, waitingFor });
  }

  /** Giving a cluster another revision is progress too, although `status.copies` records it. */
  noteAssignment(): void {
    this.#hasUnreportedProgress = true;
  }

  /** New progress takes the next serial, so the update must be written. */
  nextUpdate(): ProgressUpdate {
    const after = this.#serial;
    if (this.#hasUnreportedProgress) this.#serial++;
    this.#hasUnreportedProgress = false;
    const late = this.late.length > 0 ? this.late : undefined;
    return { after, serial: this.#serial, progress: this.#progress, late };
  }
}
