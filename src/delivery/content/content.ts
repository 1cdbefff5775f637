import type { Application } from '../../api/application.ts';
import type { Override } from '../../api/delivery.ts';
import type { Distribution } from '../../api/distribution.ts';
import { Stalled } from '../../common/failures.ts';
import { measure } from '../../common/json-size.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { withIgnoreRules } from './ignore-rules.ts';
import { CONTENT_LIMIT } from './limits.ts';
import { checkOverride } from './overrides.ts';
import { renderObjects } from './render.ts';
import { renderTraits } from './traits/render-traits.ts';
import { Variants } from './variants.ts';

/** An object on the hub that delivers objects to members. */
export type Deliverable = Distribution | Application;

export const isApplication = (object: Deliverable): object is Application =>
  'template' in object.spec;

/** What a revision consists of. The targets and the number of replicas are not part of it. */
export type Content =
  | Pick<Distribution['spec'], 'resource' | 'overrides' | 'ignoreFields'>
  | Pick<Application['spec'], 'template' | 'traits' | 'overrides' | 'ignoreFields'>;

/** Manifests for one purpose, best first. A member gets the first whose kind it serves. Only a trait has several. */
export type Alternatives = Manifest[];

export const contentOf = ({ spec }: Pick<Deliverable, 'spec'>): Content => ({
  ...('template' in spec
    ? { template: spec.template, traits: spec.traits }
    : { resource: spec.resource }),
  overrides: spec.overrides,
  ignoreFields: spec.ignoreFields,
});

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
  readonly #overrides: Override[];
  readonly #variants: Variants;

  /** Throws Stalled for content that no cluster could be given. */
  constructor(content: Content, parent: Required<ObjectKey>) {
    measure(content, CONTENT_LIMIT, 'the content of the spec');
    let target: Override['target'];
    if ('template' in content) {
      const workload = workloadOf(content, parent);
      this.base = [[workload], ...renderTraits(content.traits, workload, parent.name)];
      target = { kind: workload.kind };
    } else {
      this.base = renderObjects(content.resource, parent).map((object) => [object]);
    }
    this.base = withIgnoreRules(this.base, content.ignoreFields, target);
    this.#overrides = (content.overrides ?? []).map((override) => ({ target, ...override }));
    const objects = this.base.flat();
    for (const [index, override] of this.#overrides.entries()) {
      checkOverride(override, index, objects);
    }
    this.#variants = new Variants(this.base, this.#overrides);
  }

  /**
   * Clusters that get the same objects get the same array, and an object that they have in common is the
   * same object. Throws Stalled if an override fails, or if the overrides are over a limit. With a
   * `salt`, each workload records the configuration that it uses, so that a change of that restarts it.
   */
  for(cluster: Selectable, replicas?: number, salt?: string): Alternatives[] {
    return this.#variants.get(this.#overridesOn(cluster), replicas, salt);
  }

  /**
   * Throws Stalled if the overrides that apply to every cluster are over a limit by themselves. The constructor
   * does not, because a stored revision that is over a limit must not keep a corrected one from replacing it.
   */
  checkLimits(): void {
    this.#variants.check(this.#indicesWhere(({ clusters }) => Object.keys(clusters).length === 0));
  }

  readonly #overridesOn = memoize((cluster: Selectable) =>
    this.#indicesWhere(({ clusters }) => selects(clusters, cluster)),
  );

  #indicesWhere(applies: (override: Override) => boolean): number[] {
    return this.#overrides.flatMap((override, index) => (applies(override) ? [index] : []));
  }
}
