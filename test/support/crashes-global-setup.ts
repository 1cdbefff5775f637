import { newFolder, teardownOf } from './sandboxes.ts';

/** Only the folder: a sandbox that started now would idle at the other stories' expense. */
export default function setup(project) {
  const folder = newFolder();
  project.provide('sandbox', folder.root);
  return teardownOf(folder);
}
