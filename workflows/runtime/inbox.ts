import { defineSignal, setHandler, workflowInfo } from '@temporalio/workflow';
import { LOOK_AGAIN, LOOK_AT_MEMBERS } from '../../temporal/contract.ts';

/** The signals that a run has received and not yet acted on. */
export class Inbox {
  /** Set by the watcher's signal, and cleared when the inputs are read. */
  mayHaveNewInputs = false;
  /** The members where a monitor has seen a change. */
  readonly changedMembers = new Set<string>();

  /**
   * Those of them that status may not reflect yet. A pass that is cut short loses what it found, and the
   * monitor does not repeat itself at once. Undefined if this run may have missed a signal.
   */
  unreportedMembers: Set<string> | undefined = startedFromSignal() ? new Set() : undefined;

  constructor() {
    setHandler(defineSignal(LOOK_AGAIN), () => {
      this.mayHaveNewInputs = true;
    });
    setHandler(defineSignal<[string[]]>(LOOK_AT_MEMBERS), (members) => {
      for (const member of members) {
        this.changedMembers.add(member);
        this.unreportedMembers?.add(member);
      }
    });
  }

  /** Call this once a pass has written its last report. */
  markReported(): void {
    this.unreportedMembers = new Set(this.changedMembers);
  }

  get hasSignals(): boolean {
    return this.mayHaveNewInputs || this.changedMembers.size > 0;
  }
}

/** False for a run that continues another, whose signals it does not get. */
const startedFromSignal = (): boolean => workflowInfo().continuedFromExecutionRunId === undefined;
