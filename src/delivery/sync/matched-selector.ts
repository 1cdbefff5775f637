// `status.matchedSelector` tells the two ways in which a selector comes to select nothing. If it has selected a
// cluster before, the clusters have changed, and they lose their copies. Otherwise the edit is probably a mistake.
import { digest } from '../../common/digest.ts';
import { isApplication, type Deliverable } from '../content/content.ts';

export const hasSelectorMatched = (object: Deliverable): boolean =>
  !isApplication(object) &&
  object.spec.targets.selector !== undefined &&
  object.status?.matchedSelector === digest(object.spec.targets.selector);

/** The object with the record that its present targets call for. It is `object` itself if the record is right already. */
export function withSelectorRecorded(
  object: Deliverable,
  targets: ReadonlySet<string>,
): Deliverable {
  if (isApplication(object) || targets.size === 0) return object;
  const { selector } = object.spec.targets;
  const matchedSelector = selector && digest(selector);
  return matchedSelector === object.status?.matchedSelector
    ? object
    : { ...object, status: { ...object.status, matchedSelector } };
}
