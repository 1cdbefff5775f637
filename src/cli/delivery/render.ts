import { isDeepStrictEqual } from 'node:util';
import { previewObjects } from '../../../activities/delivery/preview-objects.ts';
import { withoutEmptyMaps } from '../../delivery/content/content-changes.ts';
import { hiddenSides } from '../../delivery/sources/hiding.ts';
import { toExactYaml } from '../../kube/yaml.ts';
import { printData, printError } from '../terminal/output.ts';
import { previewEach, type PreviewOptions } from './previewing.ts';

/** Prints nothing unless all of it can be rendered, since a program that reads half would not notice. */
export async function render(
  options: PreviewOptions & { cluster: string; showSecrets?: boolean },
): Promise<void> {
  const previews = previewEach(options, (dependencies, given, signal) =>
    previewObjects(dependencies, given, options.cluster, signal),
  );
  const documents: unknown[] = [];
  let hasHidden = false;
  for await (const { objects, redact } of previews) {
    for (const { apiVersion, kind, metadata, ...body } of objects.map(withoutEmptyMaps)) {
      const object = { apiVersion, kind, metadata, ...body };
      const shown = options.showSecrets
        ? object
        : hiddenSides({ before: object, after: object }, redact).after;
      hasHidden ||= !isDeepStrictEqual(shown, object);
      documents.push(shown);
    }
  }
  printData(documents.map(toExactYaml).join('---\n'));
  if (hasHidden) printError('Note: secret values are hidden; add --show-secrets to print them');
}
