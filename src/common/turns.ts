// Awaiting something that is already there does not let the event loop run. A long series of such
// steps holds up every other team's work, and the health checks, unless it gives way in between.

const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Lets only so many steps start in one turn of the event loop. */
export class TurnQuota {
  readonly #steps: number;
  #turn?: { left: number; ended: Promise<void> };

  constructor(steps: number) {
    this.#steps = steps;
  }

  /** Returns whether a step may start now. If not, await `renewed` and ask again. */
  take(): boolean {
    this.#turn ??= { left: this.#steps, ended: nextTurn().then(() => (this.#turn = undefined)) };
    return this.#turn.left-- > 0;
  }

  async renewed(): Promise<void> {
    await this.#turn?.ended;
  }
}
