import * as fc from 'fast-check';

/** The seed is fixed, so that a failure can be reproduced. */
const RUNS = { seed: 20_261_225, numRuns: 300 };

export const holdsFor = (...args) => fc.assert(fc.property(...args), RUNS);

export const holdsForAsync = (...args) => fc.assert(fc.asyncProperty(...args), RUNS);
