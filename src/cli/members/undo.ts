import { messageOf } from '../../common/failures.ts';
import { interruption } from '../terminal/interruption.ts';

/** What a command has made so far. A step is added before it is taken, since a call that fails may have taken effect. */
export interface Undo {
  add(what: string, step: () => Promise<unknown>): void;
  /** Aborts on Ctrl-C. */
  interrupted: AbortSignal;
}

/** If `work` fails or is interrupted, takes its steps back, the last one first. */
export async function undoingOnFailure<T>(work: (undo: Undo) => Promise<T>): Promise<T> {
  const steps: { what: string; step: () => Promise<unknown> }[] = [];
  const interrupted = interruption();
  try {
    return await work({ add: (what, step) => steps.unshift({ what, step }), interrupted });
  } catch (error) {
    const cause = interrupted.aborted ? 'interrupted' : messageOf(error);
    for (const [index, { step }] of steps.entries()) {
      // The earlier steps stay if a later one does: a token that the hub may hold must keep working.
      await step().catch((failure: unknown) => {
        const left = steps.slice(index).map(({ what }) => what);
        throw new Error(
          `${cause}. Cleaning up failed too (${messageOf(failure)}), so run the command again, or check these: ${left.join(', ')}`,
        );
      });
    }
    throw new Error(cause, { cause: error });
  }
}
