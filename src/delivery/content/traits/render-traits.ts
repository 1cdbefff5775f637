import type { Application } from '../../../api/application.ts';
import { messageOf, Stalled } from '../../../common/failures.ts';
import type { JsonSize } from '../../../common/json-size.ts';
import { summarizeProblems } from '../../../common/schema-errors.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { parseDocuments } from '../../../kube/yaml.ts';
import { isTraitKind, type TraitKind } from './kinds.ts';
import { podUnavailableBudget } from './pod-unavailable-budget.ts';
import { service } from './service.ts';
import type { Trait } from './trait.ts';

const TRAITS: Record<TraitKind, Trait> = { service, podunavailablebudget: podUnavailableBudget };

/** The hub allows this many characters. The settings of a Service with 1,000 ports have half the values. */
const TEMPLATE_LIMIT: JsonSize = { values: 10_000, characters: 65_536 };

/** For each known trait, the alternatives for its object. Each is called `name`, in the workload's namespace. */
export const renderTraits = (
  traits: Application['spec']['traits'] = [],
  workload: Manifest,
  name: string,
): Manifest[][] =>
  traits.flatMap(({ kind, template = '' }, index) => {
    if (!isTraitKind(kind)) return [];
    const trait = TRAITS[kind];
    const path = `spec.traits[${index}].template`;
    const invalid = (cause: string): Stalled =>
      new Stalled('InvalidTrait', `${path} (${kind}): ${cause}; correct it, or remove the trait`);
    const [document = {}, ...more] = parseDocuments(template, path, TEMPLATE_LIMIT);
    if (more.length > 0) throw invalid('it holds more than one document');
    const parsed = trait.settings.safeParse(document);
    if (!parsed.success) throw invalid(summarizeProblems(parsed.error));
    try {
      const metadata = { name, namespace: workload.metadata.namespace };
      return [trait.render(parsed.data, workload).map((object) => ({ ...object, metadata }))];
    } catch (error) {
      throw invalid(messageOf(error));
    }
  });
