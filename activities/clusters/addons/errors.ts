import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import { redactorOf } from '../../../src/delivery/sources/redaction.ts';
import { hasCode } from '../../../src/kube/errors.ts';

const MAX_CAUSE_LENGTH = 1000;

/** Keeps more texts out of errors, and returns all of them. */
export type Hide = (texts: readonly string[]) => readonly string[];

/** Runs `work`, whose errors then name the add-on and hold none of the texts that `work` has passed to `hide`. */
export async function forAddon<T>(
  description: string,
  work: (hide: Hide) => Promise<T>,
  hidden: readonly string[] = [],
): Promise<T> {
  let secretTexts = hidden;
  try {
    return await work((texts) => {
      secretTexts = secretTexts.concat(texts);
      return secretTexts;
    });
  } catch (error) {
    if (!(error instanceof Error) || error instanceof Superseded) throw error;
    const cause = truncate(redactorOf(secretTexts)(error.message), MAX_CAUSE_LENGTH);
    const message = cause.includes(description) ? cause : `${description}: ${cause}`;
    if (error instanceof Stalled) throw new Stalled(error.reason, message);
    if (hasCode(error, 400, 413, 422)) throw new Stalled('RequestRefused', message);
    // The original is left out, because its message is not redacted.
    throw new Error(message);
  }
}
