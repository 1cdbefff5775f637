import type { Application } from '../../api/application.ts';
import type { Override } from '../../api/delivery.ts';
import type { Distribution } from '../../api/distribution.ts';
import { Stalled } from '../../common/failures.ts';
import { measure } from '../../common/json-size.ts';
import { toJson } from '../../common/json-text.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import type { Selectable } from '../../runtime/stages/cluster-selection.ts';
import { withIgnoreRules } from './ignore-rules.ts';
import { CONTENT_LIMIT } from './limits.ts';
import { checkOverride, patchesOn } from './overrides.ts';
import { renderObjects } from './render.ts';
import { renderTraits } from './traits/render-traits.ts';
import { hasPlaceholder, variablesIn } from './variables.ts';
import { Variants } from './variants.ts';

/** An object on the hub that delivers objects to members. */
export type Deliverable = Distribution | Application;

export const isApplication = (object: Deliverable): object is Application =>
  'template' in object.spec;

/** What a spec itself says of a revision. The targets and the number of replicas are not part of it. */
export type SpecContent =
  | Pick<Distribution['spec'], 'resource' | 'targetNamespace' | 'overrides' | 'ignoreFields'>
  | Pick<Application['spec'], 'template' | 'traits' | 'overrides' | 'ignoreFields'>;

/** What a revision consists of. With `source` or `secretsFrom`, all of it is in the stored pin that has this SHA-256. */
export type Content = SpecContent | { pin: string };

/** Manifests for one purpose, best first. A member gets the first whose kind it serves. Only a trait has several. */
export type Alternatives = Manifest[];

/** Whether the content comes from outside the spec, and so has to be pinned before it can be delivered. */
export const isPinned = (spec: Deliverable['spec']): boolean =>
  !('template' in spec) && Boolean(spec.source ?? spec.secretsFrom?.length);

/** This is safe for a spec that has not been measured. */
const mentionsVariables = memoize((spec: Deliverable['spec']): boolean =>
  hasPlaceholder(toJson(spec)),
);

/** Whether the kinds and names of the delivered objects cannot be told from the spec alone. */
export const hasVaryingObjects = ({ spec }: Deliverable): boolean =>
  isPinned(spec) || mentionsVariables(spec);

export const specContentOf = ({ spec }: Pick<Deliverable, 'spec'>): SpecContent => ({
  ...('template' in spec
    ? { template: spec.template, traits: spec.traits }
    : { resource: spec.resource, targetNamespace: spec.targetNamespace }),
  overrides: spec.overrides,
  ignoreFields: spec.ignoreFields,
});

export const contentOf = (object: Deliverable): Content =>
  !isApplication(object) && isPinned(object.spec)
    ? { pin: object.status?.source?.pin ?? '' }
    : specContentOf(object);

/** What an object of `spec.resource` is given if it has no name or no namespace. */
export const parentOf = (
  { targetNamespace }: Pick<Distribution['spec'], 'targetNamespace'>,
  { name, namespace }: Required<ObjectKey>,
): Required<ObjectKey> => ({ name, namespace: targetNamespace ?? namespace });

export function workloadOf(
  { template }: Pick<Application['spec'], 'template'>,
  parent: Required<ObjectKey>,
): Manifest {
  measure(template, CONTENT_LIMIT, 'spec.template');
  const [workload, ...more] = renderObjects(template, parent, 'spec.template');
  if (workload && more.length === 0) return workload;
  throw new Stalled(
    'InvalidResource',
    'spec.template must be one workload; deliver the rest with a Distribution',
  );
}

/** Turns one revision into each cluster's objects, in the order to apply them. */
export class Rendering {
  /** The objects before overrides, which never change a kind or a name. An Application's workload is first. */
  readonly base: Alternatives[];
  /** Whether each cluster may have objects of its own, even under other names. */
  readonly isPerCluster: boolean;
  readonly #overrides: Override[];
  readonly #variants: Variants;

  /** Throws Stalled for content that no cluster could be given. */
  constructor(content: SpecContent, parent: Required<ObjectKey>) {
    measure(content, CONTENT_LIMIT, 'the content of the spec');
    let target: Override['target'];
    if ('template' in content) {
      const workload = workloadOf(content, parent);
      this.base = [[workload], ...renderTraits(content.traits, workload, parent.name)];
      target = { kind: workload.kind };
    } else {
      this.base = renderObjects(content.resource, parentOf(content, parent)).map((object) => [
        object,
      ]);
    }
    this.base = withIgnoreRules(this.base, content.ignoreFields, { defaultTarget: target });
    this.#overrides = (content.overrides ?? []).map((override) => ({ target, ...override }));
    const objects = this.base.flat();
    for (const [index, override] of this.#overrides.entries()) {
      checkOverride(override, index, objects);
    }
    this.#variants = new Variants(this.base, this.#overrides);
    this.isPerCluster = variablesIn(content) !== undefined;
  }

  /**
   * Clusters that get the same objects get the same array, and an object that they have in common is the
   * same object. Throws Stalled if an override fails, a variable has no value, or a limit is passed. With a
   * `salt`, each workload records the configuration that it uses, so that a change of that restarts it.
   */
  for(cluster: Selectable, replicas?: number, salt?: string): Alternatives[] {
    const variablesFrom = this.isPerCluster ? cluster : undefined;
    return this.#variants.get(this.#overridesOn(cluster), { replicas, salt, variablesFrom });
  }

  /** After every override, whichever clusters it selects, and with the variables left as they are. */
  withAllOverrides(replicas?: number): Alternatives[] {
    return this.#variants.get([...this.#overrides.keys()], { replicas });
  }

  /**
   * Throws Stalled if the overrides that apply to every cluster are over a limit by themselves. The constructor
   * does not, because a stored revision that is over a limit must not keep a corrected one from replacing it.
   */
  checkLimits(): void {
    const common = this.#overrides.flatMap(({ clusters }, index) =>
      Object.keys(clusters).length === 0 ? [index] : [],
    );
    this.#variants.check(common);
  }

  readonly #overridesOn = memoize((cluster: Selectable) => patchesOn(this.#overrides, cluster));
}
