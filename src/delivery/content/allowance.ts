import { overLimit } from '../../common/json-size.ts';
import { MAX_PATCH_STEPS } from './limits.ts';

export const OVERRIDES_REMEDY =
  'give each override a target, merge overrides, or split the objects over several Distributions';

/** The steps that one revision has taken, for all clusters together. */
export class Allowance {
  #steps = 0;

  spend(steps: number): void {
    this.#steps += steps;
    this.check(0);
  }

  /** Throws Stalled unless this many are left. */
  check(steps: number): void {
    if (this.#steps + steps > MAX_PATCH_STEPS) {
      throw overLimit(
        'applying spec.overrides for all clusters takes more than',
        MAX_PATCH_STEPS,
        'steps',
        OVERRIDES_REMEDY,
      );
    }
  }
}
