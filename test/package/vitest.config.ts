import { defineLongSuite } from '../vitest.shared.ts';

export default defineLongSuite('package', { bail: 0, testTimeout: 900_000 });
