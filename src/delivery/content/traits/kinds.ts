// The names of the traits. They are apart from the traits' schemas so that workflow code can import them.
import type { Application } from '../../../api/application.ts';

const TRAIT_KINDS = ['service', 'podunavailablebudget'] as const;

export type TraitKind = (typeof TRAIT_KINDS)[number];

export const isTraitKind = (kind: string): kind is TraitKind =>
  TRAIT_KINDS.some((known) => known === kind);

export const traitKindsOf = ({ spec }: Application): string[] =>
  (spec.traits ?? []).map(({ kind }) => kind);

/** A message about the kinds that are not known, if there are any. The rest is delivered regardless. */
export function describeUnknownTraits(kinds: readonly string[]): string | undefined {
  const unknown = kinds.filter((kind) => !isTraitKind(kind));
  if (unknown.length === 0) return undefined;
  return `spec.traits has the unknown kind ${unknown.join(' and ')}, which is left out; remove it, or use ${TRAIT_KINDS.join(' or ')}`;
}
