import type { Override } from '../../../api/delivery.ts';
import { digest } from '../../../common/digest.ts';
import { catchProblem, required, Stalled } from '../../../common/failures.ts';
import { memoize } from '../../../common/memoize.ts';
import type { Manifest } from '../../../kube/objects.ts';
import type { Member } from '../../../members/cluster/member.ts';
import type { Selectable } from '../../../runtime/stages/cluster-selection.ts';
import type { Alternatives } from '../../content/content.ts';
import { withIgnoreRules } from '../../content/ignore-rules.ts';
import { checkOverride, patchesOn } from '../../content/overrides.ts';
import { checkDistinct, inDeliveryOrder, renderObjects } from '../../content/render.ts';
import { escapeVariables } from '../../content/variables.ts';
import { Allowance } from '../../content/allowance.ts';
import { Variants } from '../../content/variants.ts';
import { generatedTextsIn } from '../helm/generated.ts';
import { isHook, type HelmRelease } from '../helm/helm-release.ts';
import { RENDERED_LIMIT } from '../render/limits.ts';
import { valuesOn } from './cluster-values.ts';
import type { Pin } from './pin.ts';
import type { ClusterRender, Output, Renders } from './renders.ts';

/** A cluster, as far as its objects depend on it. */
export type Destination = Selectable & Pick<Member, 'id'>;

/** The reason with which `for` says that a cluster's render is still to be made. */
export const NOT_RENDERED = 'NotRendered';

/** For a pin without a source. */
const NO_OUTPUT: Output = { objects: [] };

/** Variables are for what the Distribution itself says. What a source or a Secret holds arrives as it is. */
const asWritten = memoize<Manifest, Manifest>(escapeVariables);

/** Turns a pin and its stored renders into each cluster's objects. It runs no program. */
export class PinnedRendering {
  readonly isPerCluster = true;
  /** The SHA-256 of the pin. */
  readonly id: string;
  readonly pin: Pin;
  readonly renders: Renders;
  readonly #allowance = new Allowance();

  constructor(id: string, pin: Pin, renders: Renders) {
    this.id = id;
    this.pin = pin;
    this.renders = renders;
  }

  /** The cluster's objects without the hooks, as `Rendering.for` gives them. Throws Stalled if it has none. */
  for(cluster: Destination, _replicas?: number, salt?: string): Alternatives[] {
    return this.#split(this.#allObjects(this.#outputOn(cluster), cluster, salt)).objects;
  }

  /**
   * Undefined unless a chart has been rendered for the cluster. A cluster whose labels have changed since
   * still has this release, and needs its hooks in order to remove it.
   */
  helmReleaseOn(cluster: Destination): HelmRelease | undefined {
    const { chart, namespace } = this.pin;
    const { clusterId, values, output } = this.renders.clusters.get(cluster.name) ?? {};
    if (!chart || !output || clusterId !== cluster.id) return undefined;
    const hooks = catchProblem(() => this.#allObjects(output, cluster))
      ? output.objects.filter((object) => this.#isHook(object))
      : this.#split(this.#allObjects(output, cluster)).hooks;
    const { releaseName: name, timeoutSeconds } = chart;
    return { name, namespace, id: digest([this.id, values]), hooks, timeoutSeconds };
  }

  /** The chart's stored render for the cluster, if that is still the same cluster and has the same values. */
  renderOn(cluster: Destination): ClusterRender | undefined {
    const { key } = valuesOn(this.pin, cluster);
    const render = this.renders.clusters.get(cluster.name);
    return render?.values === key && render.clusterId === cluster.id ? render : undefined;
  }

  /** What must be hidden wherever the cluster's objects may be quoted. */
  secretTextsOn(cluster: string): string[] {
    const { objects = [], generated } = this.renders.clusters.get(cluster)?.output ?? {};
    const { secretTexts } = this.pin;
    return generated ? [...secretTexts, ...generatedTextsIn({ objects, generated })] : secretTexts;
  }

  #outputOn(cluster: Destination): Output {
    if (!this.pin.archive) return NO_OUTPUT;
    const { output, failure } = this.pin.chart
      ? (this.renderOn(cluster) ?? {})
      : { output: this.renders.common };
    if (output) return output;
    if (failure) throw new Stalled(failure.reason, failure.message);
    throw new Stalled(NOT_RENDERED, 'The source has not been rendered for this cluster yet');
  }

  #allObjects(output: Output, cluster: Destination, salt?: string): Alternatives[] {
    return this.#variantsOf(output)(cluster, salt);
  }

  readonly #variantsOf = memoize((output: Output) => {
    const { overrides, ignoreFields } = this.pin;
    const { hooks = [], ordinary = [] } = Object.groupBy(output.objects.map(asWritten), (object) =>
      this.#isHook(object) ? 'hooks' : 'ordinary',
    );
    const objects = inDeliveryOrder([...ordinary, ...ownObjectsOf(this.pin)]);
    checkDistinct(objects, () => 'the source');
    const all = [...objects, ...hooks];
    // Values can leave an object out on some clusters, so a rule need not match on each.
    const rules = { mayMatchNothing: this.pin.chart !== undefined };
    const base = withIgnoreRules(
      all.map((object) => [object]),
      ignoreFields,
      rules,
    );
    const variants = new Variants(base, overrides, RENDERED_LIMIT, this.#allowance);
    const check = memoize((override: Override) =>
      checkOverride(override, overrides.indexOf(override), all),
    );
    return (cluster: Destination, salt?: string) => {
      const indices = patchesOn(overrides, cluster);
      for (const index of indices) check(required(overrides[index], 'an override'));
      return variants.get(indices, { variablesFrom: cluster, salt });
    };
  });

  /** This comes after the overrides, so an override can make an ordinary object of a hook. */
  readonly #split = memoize((all: Alternatives[]) => {
    const { hooks = [], objects = [] } = Object.groupBy(all, ([object]) =>
      this.#isHook(required(object, 'an object')) ? 'hooks' : 'objects',
    );
    return { objects, hooks: hooks.flat() };
  });

  #isHook(object: Manifest): boolean {
    return this.pin.chart !== undefined && isHook(object);
  }
}

/** The objects of `spec.resource` and `spec.secretsFrom`. */
const ownObjectsOf = memoize((pin: Pin): Manifest[] => [
  ...(pin.resource ? renderObjects(pin.resource, pin) : []),
  ...pin.secrets.flatMap((secret) => renderObjects(secret, pin, 'spec.secretsFrom')),
]);
