import type { Application } from '../../../api/application.ts';
import { messageOf, Stalled } from '../../../common/failures.ts';
import { problemsOf } from '../../../common/schema-errors.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { parseDocuments } from '../../../kube/yaml.ts';
import { podUnavailableBudget } from './pod-unavailable-budget.ts';
import { service } from './service.ts';
import type { Trait } from './trait.ts';

type Given = Application['spec']['traits'];

const TRAITS = new Map<string, Trait>([
  ['service', service],
  ['podunavailablebudget', podUnavailableBudget],
]);

/** What to say of the traits that are not known, if there are any. They do not hold up the rest. */
export function unknownTraitsIn(given: Given = []): string | undefined {
  const unknown = given.map(({ kind }) => kind).filter((kind) => !TRAITS.has(kind));
  if (unknown.length === 0) return undefined;
  return `spec.traits has the unknown kind ${unknown.join(' and ')}, which is left out; remove it, or use ${[...TRAITS.keys()].join(' or ')}`;
}

/** For each known trait, the forms that its object can take. */
export const renderTraits = (given: Given = [], workload: Manifest, name: string): Manifest[][] =>
  given.flatMap(({ kind, template = '' }, index) => {
    const trait = TRAITS.get(kind);
    if (!trait) return [];
    const path = `spec.traits[${index}].template`;
    const invalid = (cause: string): Stalled =>
      new Stalled('InvalidTrait', `${path} (${kind}): ${cause}; correct it, or remove the trait`);
    const [document = {}, ...more] = parseDocuments(template, path);
    if (more.length > 0) throw invalid('it holds more than one document');
    const parsed = trait.settings.safeParse(document);
    if (!parsed.success) throw invalid(problemsOf(parsed.error).join(', '));
    try {
      const metadata = { name, namespace: workload.metadata.namespace };
      return [trait.render(parsed.data, workload).map((form) => ({ ...form, metadata }))];
    } catch (error) {
      throw invalid(messageOf(error));
    }
  });
