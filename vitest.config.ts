// `npm test`. docs/testing.md says what goes where.
import { defineProjects, onSandbox } from './test/vitest.shared.ts';

// One file, because the files of a project run side by side.
const EXCLUSIVE_STORIES = 'test/stories/outages.exclusive.test.ts';
const first = { maxWorkers: 3, sequence: { groupOrder: 1 } };
const second = { maxWorkers: 4, sequence: { groupOrder: 2 } };
const sandbox = onSandbox({ members: 2 });

export default defineProjects({
  // These stories need the sandbox to themselves and mostly wait, so they run beside the tests that need none.
  'exclusive-stories': { ...first, ...sandbox, include: [EXCLUSIVE_STORIES] },
  unit: { ...first, include: ['test/unit/**/*.test.ts'] },
  workflows: {
    ...first,
    include: ['test/workflows/**/*.test.ts'],
    globalSetup: 'test/support/workflows/global-setup.ts',
  },
  stories: {
    ...second,
    ...sandbox,
    include: ['test/stories/*.test.ts'],
    exclude: [EXCLUSIVE_STORIES],
  },
});
