import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Starts the projects of a group in the order in which they are listed, and not by name. */
class InListedOrder extends BaseSequencer {
  async sort(files) {
    const rank = ({ project }) => this.ctx.projects.indexOf(project);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

const shared = {
  isolate: false,
  // Node runs the sources as they are, and faster than through Vite.
  experimental: { viteModuleRunner: false, nodeLoader: false },
  // Only a guard against hangs. Unit tests need it too: beside a sandbox they run several times slower.
  testTimeout: 420_000,
  hookTimeout: 420_000,
};

const stories = {
  ...shared,
  env: {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  },
};

export default defineConfig({
  test: {
    sequence: { sequencer: InListedOrder },
    projects: [
      {
        test: {
          ...shared,
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...stories,
          // Each keeps to its own namespace, account and region, and spends much of its time waiting.
          name: 'stories',
          include: ['test/e2e/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...stories,
          // These kill processes or peer clusters, and run beside the next on a sandbox of their own.
          name: 'apart',
          include: ['test/e2e/apart/all.test.ts'],
          globalSetup: 'test/support/apart-global-setup.ts',
          setupFiles: 'test/support/apart-setup.ts',
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          ...stories,
          // These stop the sandbox's processes, or count on a fleet that nothing else changes.
          name: 'alone',
          include: ['test/e2e/alone/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          setupFiles: 'test/support/take-turns.ts',
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
