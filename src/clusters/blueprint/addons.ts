import { Stalled } from '../../common/failures.ts';
import { mapTexts } from '../../common/json.ts';
import { renderObjects } from '../../delivery/content/render.ts';
import type { Manifest } from '../../kube/objects.ts';

/** Variables are filled in after parsing, so a value can never change a manifest's structure. */
export function renderAddon(
  name: string,
  documents: unknown[],
  variables: Record<string, string>,
  source: string,
): Manifest[] {
  const values = new Map(Object.entries(variables));
  const fill = (text: string): string =>
    text.replaceAll(/\$\{slipway\.(\w*)\}/g, (placeholder, variable: string) => {
      const value = values.get(variable);
      if (value !== undefined) return value;
      throw new Stalled(
        'InvalidAddon',
        `${source} uses ${placeholder}; the variables are ${[...values.keys()].join(', ')}`,
      );
    });
  return renderObjects(
    { kind: 'List', items: mapTexts(documents, fill) },
    { name, namespace: 'default' },
    source,
  ).filter((object) => !isHelmTest(object));
}

/** `helm template` prints a chart's tests, which `helm install` never creates. Some come with wide rights. */
function isHelmTest({ metadata }: Manifest): boolean {
  const hooks = metadata.annotations?.['helm.sh/hook']?.split(',');
  return hooks?.every((hook) => /^test(-success|-failure)?$/.test(hook.trim())) ?? false;
}
