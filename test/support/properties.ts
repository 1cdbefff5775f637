import * as fc from 'fast-check';

/** Seeded, so that a failure is the code's and comes back. */
export const holdsFor = (...args) =>
  fc.assert(fc.property(...args), { seed: 20_261_225, numRuns: 300 });
