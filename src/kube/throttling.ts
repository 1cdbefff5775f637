// What a client does when an API server asks it to slow down.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Deadline } from './deadline.ts';
import type { ApiError } from './errors.ts';

const LONGEST_PAUSE_MS = 30_000;
/** client-go gives up after as many. */
const MAX_ATTEMPTS = 10;
const MAX_ATTEMPTS_WITHOUT_ADVICE = 4;

/** A time in which no request is sent. Times are on the clock of `performance.now()`. */
export interface Pause {
  endsAt: number;
  /** The answer that asked for it. */
  refusal: ApiError;
}

/** The pause before the next attempt, or undefined if the refusal stands. `retryAfter` is the header. */
export function pauseAfter(
  refusal: ApiError,
  retryAfter: string | undefined,
  attempt: number,
): Pause | undefined {
  const advisedMs = parseRetryAfter(retryAfter);
  const isThrottled = refusal.code === 429 || (refusal.code === 503 && advisedMs !== undefined);
  // An eviction that a disruption budget forbids also gets a 429, which names the budget as its cause.
  if (!isThrottled || refusal.status.details?.causes?.length) return undefined;
  if (attempt >= (advisedMs === undefined ? MAX_ATTEMPTS_WITHOUT_ADVICE : MAX_ATTEMPTS)) {
    return undefined;
  }
  const pauseMs = Math.min(advisedMs ?? 250 * attempt, LONGEST_PAUSE_MS);
  return { endsAt: performance.now() + pauseMs, refusal };
}

/** The header holds either seconds or a date. */
function parseRetryAfter(header = ''): number | undefined {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}

/** Throws the refusal if the request cannot wait that long, so that a busy server is never taken for a dead one. */
export async function sitOut({ endsAt, refusal }: Pause, deadline: Deadline): Promise<void> {
  // The jitter keeps all that waited from coming back in the same instant.
  const waitMs = Math.max(endsAt - performance.now(), 0) * (1 + Math.random() / 5);
  if (waitMs >= deadline.remainingMs) throw refusal;
  await sleep(waitMs, undefined, { signal: deadline.signal }).catch(() => {
    throw refusal;
  });
}

/** The pauses that hold for all requests to one server. It throttles each user apart, so one team's pause delays no other. */
export class SharedPauses {
  readonly #byUser = new Map<string | undefined, Pause>();

  /** A refusal with details is about one resource, such as a kind whose cache is still filling, and is not shared. */
  note(user: string | undefined, pause: Pause): void {
    const { code, status } = pause.refusal;
    const isLonger = pause.endsAt > (this.#byUser.get(user)?.endsAt ?? 0);
    if (code === 429 && !status.details && isLonger) this.#byUser.set(user, pause);
  }

  current(user: string | undefined): Pause | undefined {
    const pause = this.#byUser.get(user);
    if (!pause || pause.endsAt > performance.now()) return pause;
    this.#byUser.delete(user);
    return undefined;
  }
}
