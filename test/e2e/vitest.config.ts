// `npm run test:e2e`. docs/testing.md says what goes where.
import { BaseSequencer } from 'vitest/node';
import { defineProjects, onSandbox } from '../vitest.shared.ts';

/** Runs the files that have a sandbox to themselves by name, so that each finds it the same in every run. */
class ExclusiveFilesByName extends BaseSequencer {
  async sort(files) {
    const isShared = ({ project }) => project.name === 'shared';
    return [
      ...(await super.sort(files.filter(isShared))),
      ...files
        .filter((file) => !isShared(file))
        .toSorted((a, b) => a.moduleId.localeCompare(b.moduleId)),
    ];
  }
}

export default defineProjects(
  {
    // Each file keeps to its own namespace, account and region, and spends much of its time waiting.
    shared: {
      ...onSandbox({ members: 3 }),
      include: ['test/e2e/*.test.ts'],
      maxWorkers: 3,
      sequence: { groupOrder: 1 },
    },
    // These files stop the sandbox's processes, or count on a fleet that nothing else changes.
    exclusive: {
      ...onSandbox({ members: 3 }),
      include: ['test/e2e/alone/*.test.ts'],
      maxWorkers: 1,
      sequence: { groupOrder: 2 },
    },
    // The same, on the small sandbox that a new user starts.
    'exclusive-small': {
      ...onSandbox({ members: 2, clouds: ['aws'] }),
      include: ['test/e2e/apart/*.test.ts'],
      maxWorkers: 1,
      sequence: { groupOrder: 3 },
    },
  },
  { sequence: { sequencer: ExclusiveFilesByName } },
);
