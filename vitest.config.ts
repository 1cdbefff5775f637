import { defineConfig } from 'vitest/config';
import { sharedSettings } from './test/vitest.shared.ts';

const project = (name, settings) => ({
  test: {
    ...sharedSettings,
    name,
    include: [`test/${name}/**/*.test.ts`],
    maxWorkers: 3,
    ...settings,
  },
});

export default defineConfig({
  test: {
    projects: [
      project('unit'),
      project('workflows', { globalSetup: 'test/support/workflows/global-setup.ts' }),
    ],
  },
});
