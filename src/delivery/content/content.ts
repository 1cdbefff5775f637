import type { Application } from '../../api/application.ts';
import type { Override } from '../../api/delivery.ts';
import type { Distribution } from '../../api/distribution.ts';
import { Stalled } from '../../common/failures.ts';
import { asRecord } from '../../common/json.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { checkOverride, isTargetOf, applyOverride } from './overrides.ts';
import { renderObjects } from './render.ts';
import { renderTraits } from './traits/render-traits.ts';
import { isScalable } from './workload.ts';

/** An object on the hub that delivers objects to members. */
export type Deliverable = Distribution | Application;

export const isApplication = (object: Deliverable): object is Application =>
  'template' in object.spec;

/** What a revision consists of. The targets and the number of replicas are not part of it. */
export type Content =
  | Pick<Distribution['spec'], 'resource' | 'overrides'>
  | Pick<Application['spec'], 'template' | 'traits' | 'overrides'>;

/** Manifests for one purpose, best first. A member gets the first whose kind it serves. Only a trait has several. */
export type Alternatives = Manifest[];

export const contentOf = ({ spec }: Pick<Deliverable, 'spec'>): Content =>
  'template' in spec
    ? { template: spec.template, traits: spec.traits, overrides: spec.overrides }
    : { resource: spec.resource, overrides: spec.overrides };

export function workloadOf(
  { template }: Pick<Application['spec'], 'template'>,
  parent: Required<ObjectKey>,
): Manifest {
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
  readonly #variants = new Map<string, Alternatives[]>();

  /** Throws Stalled for content that no cluster could be given. */
  constructor(content: Content, parent: Required<ObjectKey>) {
    let target: Override['target'];
    if ('template' in content) {
      const workload = workloadOf(content, parent);
      this.base = [[workload], ...renderTraits(content.traits, workload, parent.name)];
      target = { kind: workload.kind };
    } else {
      this.base = renderObjects(content.resource, parent).map((object) => [object]);
    }
    this.#overrides = (content.overrides ?? []).map((override) => ({ target, ...override }));
    for (const [index, override] of this.#overrides.entries()) {
      checkOverride(override, index, this.base.flat());
    }
  }

  /** Clusters that get the same objects get the same array. Throws Stalled if an override fails. */
  for(cluster: Selectable, replicas?: number): Alternatives[] {
    const applying = [...this.#overrides.entries()].filter(([, { clusters }]) =>
      selects(clusters, cluster),
    );
    const key = `${replicas} ${applying.map(([index]) => index).join()}`;
    const variant =
      this.#variants.get(key) ??
      this.base.map((alternatives, position) =>
        alternatives.map((object) =>
          withOverrides(position === 0 ? withReplicas(object, replicas) : object, applying),
        ),
      );
    this.#variants.set(key, variant);
    return variant;
  }
}

/** Each override comes with its index in the spec. */
function withOverrides(object: Manifest, overrides: readonly [number, Override][]): Manifest {
  let result = object;
  for (const [index, override] of overrides) {
    if (isTargetOf(override, result)) result = applyOverride(result, override, index);
  }
  return result;
}

const withReplicas = (workload: Manifest, replicas: number | undefined): Manifest =>
  replicas === undefined || !isScalable(workload)
    ? workload
    : { ...workload, spec: { ...asRecord(workload.spec), replicas } };
