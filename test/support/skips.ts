// Keeps the list of what a run has skipped, which .ci/run prints at its end.
import { appendFileSync } from 'node:fs';
import { relative } from 'node:path';

const { SLIPWAY_TEST_SKIP_LIST: SKIP_LIST, SLIPWAY_TEST_NO_SKIPS: NO_SKIPS } = process.env;

/** Says that `what` does not run on this machine. Throws if nothing may be skipped here. */
export function recordSkip(what, why) {
  if (NO_SKIPS) throw new Error(`nothing may be skipped here. ${what} would be, because ${why}`);
  if (SKIP_LIST) appendFileSync(SKIP_LIST, `${what}: ${why}\n`);
  else console.warn(`Skipped. ${what}: ${why}`);
}

/** A Vitest reporter that records the tests which skipped themselves. */
export const skipReporter = {
  onTestRunEnd(modules, _errors, outcome) {
    // Elsewhere, tests are also skipped because of a filter or of an earlier failure.
    if (!SKIP_LIST || outcome !== 'passed') return;
    for (const { moduleId, children } of modules) {
      const skipped = [...children.allTests('skipped')];
      const byReason = Map.groupBy(skipped, (test) => test.result().note ?? 'no reason is given');
      for (const [why, { length }] of byReason) {
        recordSkip(`${relative('.', moduleId)}, ${length} ${length > 1 ? 'tests' : 'test'}`, why);
      }
    }
  },
};
