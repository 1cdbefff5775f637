/**
 * Only a person can help. The message names the object, the cause and the way out, and the reason
 * goes into the Stalled condition. Any other error is taken to be transient.
 */
export class Stalled extends Error {
  override readonly name = 'Stalled';
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The object changed or went away after this work was decided on, so the work must not happen. */
export class Superseded extends Error {
  override readonly name = 'Superseded';

  constructor() {
    super('the object changed; starting over from its current state');
  }
}

/** For use after `??`, on a value that is missing only if the object has changed. */
export function throwSuperseded(): never {
  throw new Superseded();
}

/** For a value that must be there although its type makes it optional, such as a field that a server always sends. */
export function required<T>(value: T | null | undefined, description: string): T {
  if (value === undefined || value === null) throw new Error(`${description} is missing`);
  return value;
}

/** What is wrong, as a condition shows it: a CamelCase reason, and a message that a person can act on. */
export interface Problem {
  reason: string;
  message: string;
}

/** Runs `check`, and returns the problem if it throws `Stalled`. */
export function catchProblem(check: () => unknown): Problem | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return { reason: error.reason, message: error.message };
  }
}

/** Undefined if `compute` throws `Stalled`. */
export function unlessStalled<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch (error) {
    if (error instanceof Stalled) return undefined;
    throw error;
  }
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
