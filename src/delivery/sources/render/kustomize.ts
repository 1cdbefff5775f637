import { join } from 'node:path';
import { splitDocuments, type DocumentText } from '../formats/documents.ts';
import { runRenderer, SOURCE_FOLDER } from './renderer.ts';

/** Runs `kustomize build` on `path` in the source folder of `cwd`. Plugins and Helm are off unless a flag turns them on. */
export async function buildKustomization(
  cwd: string,
  path: string,
  signal: AbortSignal,
): Promise<Iterable<DocumentText>> {
  const args = [
    'build',
    '--load-restrictor=LoadRestrictionsRootOnly',
    join(cwd, SOURCE_FOLDER, path),
  ];
  return splitDocuments(
    await runRenderer('kustomize', args, { cwd, signal }),
    "kustomize's output",
  );
}
