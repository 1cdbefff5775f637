// `npm run test:e2e`. docs/testing.md says what goes where.
import { BaseSequencer } from 'vitest/node';
import { defineProjects, onSandbox } from '../vitest.shared.ts';

const EXCLUSIVE = 'test/e2e/**/*.exclusive.test.ts';
/** These folders use the small sandbox that a new user starts. */
const ON_SMALL_SANDBOX = ['peering', 'install', 'manual'];
const SMALL = ON_SMALL_SANDBOX.map((folder) => `test/e2e/${folder}/*.exclusive.test.ts`);

/** These folders hold the longest shared files. They start first, so that none is left to run alone at the end. */
const LONGEST = ['clusters', 'cluster-api', 'providers'];
const FOLDER_ORDER = [...LONGEST, 'others', ...ON_SMALL_SANDBOX];

function rankOf({ moduleId }) {
  const folder = moduleId.split('/').at(-2);
  return FOLDER_ORDER.indexOf(FOLDER_ORDER.includes(folder) ? folder : 'others');
}

/** Starts the files in a fixed order, so that a run can be repeated. */
class FixedOrder extends BaseSequencer {
  async sort(files) {
    return files.toSorted((a, b) => rankOf(a) - rankOf(b) || a.moduleId.localeCompare(b.moduleId));
  }
}

export default defineProjects(
  {
    // Each file keeps to its own namespace, account and region, and spends much of its time waiting.
    shared: {
      ...onSandbox({ members: 3 }),
      include: ['test/e2e/**/*.test.ts'],
      exclude: [EXCLUSIVE],
      maxWorkers: 3,
      sequence: { groupOrder: 1 },
    },
    // These files stop the sandbox's processes, or count on a fleet that nothing else changes.
    exclusive: {
      ...onSandbox({ members: 3 }),
      include: [EXCLUSIVE],
      exclude: SMALL,
      maxWorkers: 1,
      sequence: { groupOrder: 2 },
    },
    'exclusive-small': {
      ...onSandbox({ members: 2, clouds: ['aws'] }),
      include: SMALL,
      maxWorkers: 1,
      sequence: { groupOrder: 3 },
    },
  },
  { sequence: { sequencer: FixedOrder } },
);
