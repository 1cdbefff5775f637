import { defineLongSuite, onSandbox } from '../vitest.shared.ts';

export default defineLongSuite('chaos', { ...onSandbox({ members: 3 }), testTimeout: 2_400_000 });
