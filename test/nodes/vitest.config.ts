import { defineLongSuite } from '../vitest.shared.ts';

export default defineLongSuite('nodes', { globalSetup: 'test/nodes/global-setup.ts' });
