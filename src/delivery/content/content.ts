import type { Application } from '../../api/application.ts';
import type { Override } from '../../api/delivery.ts';
import type { Distribution } from '../../api/distribution.ts';
import { Stalled } from '../../common/failures.ts';
import { asRecord } from '../../common/json.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { checkOverride, isTargetOf, applyOverride } from './overrides.ts';
import { renderObjects } from './render.ts';
import { renderTraits } from './traits/index.ts';
import { isScalable } from './workload.ts';

export type Deliverable = Distribution | Application;

export const isApplication = (object: Deliverable): object is Application =>
  'template' in object.spec;

/** What a revision consists of. Where it goes, and with how many replicas, is no part of it. */
export type Content =
  | Pick<Distribution['spec'], 'resource' | 'overrides'>
  | Pick<Application['spec'], 'template' | 'traits' | 'overrides'>;

/** The forms that one object can take, best first. Only a trait has more than one. */
export type Alternatives = Manifest[];

export const contentOf = ({ spec }: Pick<Deliverable, 'spec'>): Content =>
  'template' in spec
    ? { template: spec.template, traits: spec.traits, overrides: spec.overrides }
    : { resource: spec.resource, overrides: spec.overrides };

export function workloadOf(
  { template }: Pick<Application['spec'], 'template'>,
  { name, namespace = '' }: ObjectKey,
): Manifest {
  const [workload, ...more] = renderObjects(template, { name, namespace }, 'spec.template');
  if (workload && more.length === 0) return workload;
  throw new Stalled(
    'InvalidResource',
    'spec.template must be one workload; deliver the rest with a Distribution',
  );
}

/** Turns one revision into each cluster's objects, in the order to apply them. */
export class Rendering {
  /** Before overrides, which change no object's identity. An Application's workload is first. */
  readonly base: Alternatives[];
  readonly #overrides: Override[];
  readonly #variants = new Map<string, Alternatives[]>();

  /** Throws Stalled for content that no cluster could be given. */
  constructor(content: Content, parent: ObjectKey) {
    const { name, namespace = '' } = parent;
    let target: Override['target'];
    if ('template' in content) {
      const workload = workloadOf(content, parent);
      this.base = [[workload], ...renderTraits(content.traits, workload, name)];
      target = { kind: workload.kind };
    } else {
      this.base = renderObjects(content.resource, { name, namespace }).map((object) => [object]);
    }
    this.#overrides = (content.overrides ?? []).map((override) => ({ target, ...override }));
    for (const [index, override] of this.#overrides.entries()) {
      checkOverride(override, index, this.base.flat());
    }
  }

  /** Clusters that get the same are given the same array. Throws Stalled if an override fails. */
  for(cluster: Selectable, replicas?: number): Alternatives[] {
    const applying = [...this.#overrides.entries()].filter(([, { clusters }]) =>
      selects(clusters, cluster),
    );
    const key = `${replicas} ${applying.map(([index]) => index).join()}`;
    const variant =
      this.#variants.get(key) ??
      this.base.map((forms, position) =>
        forms.map((form) =>
          applying.reduce(
            (object, [index, override]) =>
              isTargetOf(override, object) ? applyOverride(object, override, index) : object,
            position === 0 ? withReplicas(form, replicas) : form,
          ),
        ),
      );
    this.#variants.set(key, variant);
    return variant;
  }
}

const withReplicas = (workload: Manifest, replicas: number | undefined): Manifest =>
  replicas === undefined || !isScalable(workload)
    ? workload
    : { ...workload, spec: { ...asRecord(workload.spec), replicas } };
