import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { sharedSettings } from '../vitest.shared.ts';

/** Starts the projects of a group in the order in which they are listed, and not by name. */
class InListedOrder extends BaseSequencer {
  async sort(files) {
    const rank = ({ project }) => this.ctx.projects.indexOf(project);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: InListedOrder },
    projects: [
      {
        test: {
          ...sharedSettings,
          // Each keeps to its own namespace, account and region, and spends much of its time waiting.
          name: 'shared',
          include: ['test/e2e/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          ...sharedSettings,
          // These kill processes or peer clusters, and take turns on a sandbox of their own.
          name: 'apart',
          include: ['test/e2e/apart/*.test.ts'],
          globalSetup: 'test/support/apart-global-setup.ts',
          setupFiles: 'test/support/apart-setup.ts',
          maxWorkers: 1,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          ...sharedSettings,
          // These stop the sandbox's processes, or count on a fleet that nothing else changes.
          name: 'alone',
          include: ['test/e2e/alone/*.test.ts'],
          globalSetup: 'test/support/global-setup.ts',
          maxWorkers: 1,
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
});
