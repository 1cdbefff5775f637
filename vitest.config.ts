import { defineConfig } from 'vitest/config';

const stories = {
  env: {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  },
  isolate: false,
  testTimeout: 240_000,
  hookTimeout: 240_000,
};

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/unit/*.test.ts'],
          isolate: false,
          testTimeout: 60_000,
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...stories,
          // Each keeps to its own namespace, account and region, and spends much of its time waiting.
          name: 'stories',
          include: ['test/stories/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          maxWorkers: 3,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          ...stories,
          // These kill the sandbox's processes, or count on a fleet that nothing else changes.
          name: 'alone',
          include: ['test/stories/alone/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          maxWorkers: 1,
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
});
