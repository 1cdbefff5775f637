import { defineSignal, setHandler } from '@temporalio/workflow';
import { LOOK_AGAIN, LOOK_AT_MEMBERS } from '../../temporal/contract.ts';

/** The signals that a run has received and not yet acted on. */
export class Inbox {
  /** Set by the watcher's signal, and cleared when the inputs are read. */
  mayHaveNewInputs = false;
  /** The members where a monitor has seen a change. */
  readonly changedMembers = new Set<string>();

  constructor() {
    setHandler(defineSignal(LOOK_AGAIN), () => {
      this.mayHaveNewInputs = true;
    });
    setHandler(defineSignal<[string[]]>(LOOK_AT_MEMBERS), (members) => {
      for (const member of members) this.changedMembers.add(member);
    });
  }

  get hasSignals(): boolean {
    return this.mayHaveNewInputs || this.changedMembers.size > 0;
  }
}
