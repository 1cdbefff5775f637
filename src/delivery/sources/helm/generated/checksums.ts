// A checksum over generated content differs in each render. What it covers cannot be seen in the output,
// so it is kept until a Secret or a ConfigMap changes that it may cover.
import { asRecord } from '../../../../common/json.ts';
import { memoize } from '../../../../common/memoize.ts';
import type { Manifest } from '../../../../kube/objects.ts';
import { isSecret } from '../../../content/render.ts';
import { contentOf, fieldAt, idOf, type Field, type KeptObjects } from './fields.ts';
import { pieceIdsOf, type Replacements } from './replacements.ts';

const isConfiguration = (object: Manifest): boolean =>
  isSecret(object) || object.kind === 'ConfigMap';

function isChecksum({ object, path, text }: Field): boolean {
  const key = String(path.at(-1));
  if (path.at(-2) === 'annotations') {
    return /checksum|hash|digest|sha\d/i.test(key) || /^[0-9a-f]{32,}$/.test(text);
  }
  const name = key === 'value' ? asRecord(fieldAt(object, path.slice(0, -1))).name : key;
  return !isConfiguration(object) && typeof name === 'string' && /checksum/i.test(name);
}

/** Whether the object mounts or reads one of the named Secrets and ConfigMaps. */
function usesAny(object: Manifest, names: Set<unknown>): boolean {
  let uses = false;
  JSON.stringify(object, (key, value: unknown) => {
    const { name, secretName } = asRecord(value);
    uses ||= /^(configMap|secret)(Ref|KeyRef)?$/.test(key) && names.has(name ?? secretName);
    return value;
  });
  return uses;
}

/**
 * Drops the replacements of the checksums that must change, and returns whether there were any.
 * `kept` is the render with its earlier values. `varying` is those of them that differ between renders.
 */
export function renewChecksums(
  replacements: Replacements,
  fields: readonly Field[],
  kept: readonly Manifest[],
  varying: ReadonlySet<Manifest | undefined>,
): boolean {
  const changesSince = memoize((source: KeptObjects) => {
    const earlier = new Map(source.objects.map((object) => [idOf(object), object]));
    const wasGenerated = new Set(source.generated?.map(({ object }) => object));
    const changed = kept.filter(isConfiguration).filter((object) => {
      const other = earlier.get(idOf(object));
      return other && differs(object, other, source.generated === undefined);
    });
    const concernsAll = changed.some((each) => varying.has(each) || wasGenerated.has(idOf(each)));
    const names = new Set(changed.map(({ metadata }) => metadata.name));
    return memoize((holder: Manifest) => concernsAll || usesAny(holder, names));
  });

  const usedOtherwise = new Set(fields.filter((field) => !isChecksum(field)).flatMap(pieceIdsOf));
  const count = replacements.size;
  for (const field of fields.filter(isChecksum)) {
    for (const id of pieceIdsOf(field).filter((each) => !usedOtherwise.has(each))) {
      const source = replacements.get(id)?.source;
      if (source && changesSince(source)(field.object)) replacements.delete(id);
    }
  }
  return replacements.size < count;
}

/** Others may have added keys to a live object. */
function differs(object: Manifest, earlier: Manifest, isLive: boolean): boolean {
  const [ours, theirs] = [contentOf(object), contentOf(earlier)];
  if (!isLive && ours.size !== theirs.size) return true;
  return [...ours].some(([key, text = '']) => text !== (theirs.get(key) ?? ''));
}
