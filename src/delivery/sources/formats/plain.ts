import { Stalled } from '../../../common/failures.ts';
import type { SourceTree } from '../source-files.ts';
import { decodeText, splitDocuments, type DocumentText } from './documents.ts';

/** The documents of the manifest files in the source's folder and below it, in the order of their paths. */
export function* documentsOfFolder({ files, path }: SourceTree): Generator<DocumentText> {
  const prefix = path ? `${path}/` : '';
  const manifests = [...files]
    .filter(([name]) => name.startsWith(prefix) && isManifestFile(name.slice(prefix.length)))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  if (manifests.length === 0) {
    throw new Stalled(
      'RenderFailed',
      `${path ? `the folder ${path}` : 'the top folder'} of the source has no chart, no kustomization and no .yaml, .yml or .json file; correct the source's path`,
    );
  }
  for (const [name, content] of manifests) yield* splitDocuments(decodeText(content), name);
}

export const isHidden = (path: string): boolean => /(^|\/)\./.test(path);

export const isManifestFile = (name: string): boolean =>
  /\.(ya?ml|json)$/i.test(name) && !isHidden(name);
