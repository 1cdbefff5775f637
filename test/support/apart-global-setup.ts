import { newFolder, teardownOf } from './sandboxes.ts';

/**
 * Only the folder: a sandbox that started now would idle at the other stories' expense.
 * SLIPWAY_TEST_SANDBOX_APART names a running one to use instead.
 */
export default function setup(project) {
  const borrowed = process.env.SLIPWAY_TEST_SANDBOX_APART;
  if (borrowed) return void project.provide('sandbox', borrowed);
  const folder = newFolder();
  project.provide('sandbox', folder.root);
  return teardownOf(folder);
}
