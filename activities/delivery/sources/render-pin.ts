// Renders one pin for the clusters that lack its output. Nothing here writes to the hub or to a member.
import pLimit from 'p-limit';
import type { Cluster } from '../../../src/api/cluster.ts';
import type { Distribution } from '../../../src/api/distribution.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import {
  keepGenerated,
  objectsWithGeneratedFields,
  type KeptObjects,
} from '../../../src/delivery/sources/helm/generated.ts';
import { valuesOn } from '../../../src/delivery/sources/pins/cluster-values.ts';
import { fetchChartRenderings } from '../../../src/delivery/sources/pins/fetch-rendering.ts';
import type { ChartSettings } from '../../../src/delivery/sources/pins/pin.ts';
import { PinnedRendering } from '../../../src/delivery/sources/pins/pinned-rendering.ts';
import {
  NO_RENDERS,
  ObjectPool,
  type ClusterRender,
  type Output,
} from '../../../src/delivery/sources/pins/renders.ts';
import { retryOf } from '../../../src/delivery/sources/pins/requests.ts';
import { sourceObjectsIn } from '../../../src/delivery/sources/pins/source-objects.ts';
import { redactorOf } from '../../../src/delivery/sources/redaction.ts';
import {
  NO_CHART,
  SourceFolder,
  type ChartInputs,
} from '../../../src/delivery/sources/render/source-folder.ts';
import type { SourceTree } from '../../../src/delivery/sources/source-files.ts';
import {
  contentDigestOfPin,
  heldContentOf,
  followsOtherContent,
} from '../../../src/delivery/intent/pins-in-use.ts';
import { predatesAdoption } from '../../../src/delivery/intent/due-renders.ts';
import { isConfined, senderOf } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import type { Member } from '../../../src/members/cluster/member.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { fetchIsInstalled } from '../helm/installed.ts';
import { fetchCapabilities, fetchLiveCopies, type Reader } from './member-facts.ts';

export interface RenderRequest {
  distribution: Distribution;
  /** The pin, with what has been rendered from it so far. */
  known: PinnedRendering;
  tree: SourceTree;
  clusters: readonly Cluster[];
  signal: AbortSignal;
}

export interface RenderResult {
  rendering: PinnedRendering;
  /** The errors of the members that did not answer. They have no render. */
  unanswered: Map<string, unknown>;
}

const MEMBERS_ASKED_AT_ONCE = 64;
/** Each render holds its whole output in memory until that is pooled. */
const CLUSTERS_RENDERED_AT_ONCE = 8;
/** The other clusters wait no longer for a member. It is then rendered for by its own retry. */
const MEMBER_TIMEOUT_MS = 5000;
const MAX_MESSAGE_LENGTH = 1000;

/** Throws Stalled if the source renders for no cluster at all. A chart's failures are recorded for each cluster instead. */
export async function renderPin(
  dependencies: DeliveryDependencies,
  request: RenderRequest,
): Promise<RenderResult> {
  const { known, tree, signal } = request;
  const { id, pin } = known;
  await using folder = await SourceFolder.open(tree, request.distribution.metadata.namespace);
  if (pin.chart) return await new ChartRenderer(dependencies, request, pin.chart, folder).run();
  const common = { objects: sourceObjectsIn(await folder.render(NO_CHART, signal), pin) };
  return {
    rendering: new PinnedRendering(id, pin, { ...NO_RENDERS, common }),
    unanswered: new Map(),
  };
}

/** One cluster, once it has answered. */
interface Target {
  member: Member;
  client: KubeClient;
  reader: Reader;
  render: ClusterRender;
  inputs: ChartInputs;
}

/** Two renders of the same inputs. What differs between them is generated at random. */
interface Twins {
  first: readonly Manifest[];
  second: readonly Manifest[];
  isRandom: boolean;
}

class ChartRenderer {
  readonly #dependencies: DeliveryDependencies;
  readonly #request: RenderRequest;
  readonly #chart: ChartSettings;
  readonly #folder: SourceFolder;
  readonly #pool: ObjectPool;
  /** The outputs that any cluster with the same inputs can be given, by the digest of those. */
  readonly #shared = new Map<string, Output>();
  readonly #twins = new Map<string, Promise<Twins>>();
  readonly #unanswered = new Map<string, unknown>();
  #stored?: Promise<PinnedRendering[]>;

  constructor(
    dependencies: DeliveryDependencies,
    request: RenderRequest,
    chart: ChartSettings,
    folder: SourceFolder,
  ) {
    this.#dependencies = dependencies;
    this.#request = request;
    this.#chart = chart;
    this.#folder = folder;
    this.#pool = new ObjectPool(request.known.renders);
    for (const { inputs, output } of request.known.renders.clusters.values()) {
      if (output && !output.generated) this.#shared.set(inputs, output);
    }
  }

  async run(): Promise<RenderResult> {
    const { known, clusters } = this.#request;
    const renders = new Map(known.renders.clusters);
    const [asking, rendering] = [pLimit(MEMBERS_ASKED_AT_ONCE), pLimit(CLUSTERS_RENDERED_AT_ONCE)];
    // All of them must have ended before the folder is removed.
    const outcomes = await Promise.allSettled(
      clusters.map(async (cluster) => {
        const { name } = cluster.metadata;
        const target = await asking(() => this.#ifAnswering(name, () => this.#ask(cluster)));
        const render = target && (await rendering(() => this.#renderFor(target)));
        if (render) renders.set(name, render);
      }),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    return {
      rendering: new PinnedRendering(known.id, known.pin, { clusters: renders }),
      unanswered: this.#unanswered,
    };
  }

  async #ask(cluster: Cluster): Promise<Target> {
    const { distribution, known } = this.#request;
    const { namespace } = distribution.metadata;
    const member = toMember(cluster, namespace);
    const reader = {
      namespace,
      isConfined: isConfined(senderOf(namespace, this.#dependencies.adminNamespaces), member),
      adopts: distribution.spec.adoptExisting === true,
    };
    const client = await this.#dependencies.members.connect(cluster);
    const release = { name: this.#chart.releaseName, namespace: known.pin.namespace };
    const timely = this.#withDeadline(client);
    const [capabilities, isInstalled] = await Promise.all([
      fetchCapabilities(timely),
      fetchIsInstalled(timely, release, reader),
    ]);
    const isUpgrade = isInstalled || followsOtherContent(distribution, known.id, member.name);
    const values = valuesOn(known.pin, member);
    return {
      member,
      client,
      reader,
      render: {
        clusterId: member.id,
        values: values.key,
        inputs: digest([values.key, capabilities, isUpgrade]),
        isUpgrade,
        adopts: reader.adopts,
      },
      inputs: {
        ...capabilities,
        releaseName: release.name,
        namespace: release.namespace,
        values: values.fill(),
        isUpgrade,
      },
    };
  }

  async #renderFor(target: Target): Promise<ClusterRender | undefined> {
    const { distribution, known } = this.#request;
    let output = this.#shared.get(target.render.inputs);
    try {
      output ??= await this.#newOutputFor(target);
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      const message = truncate(
        redactorOf(known.pin.secretTexts)(error.message),
        MAX_MESSAGE_LENGTH,
      );
      const failure = { reason: error.reason, message, retry: retryOf(distribution) };
      return { ...target.render, failure };
    }
    return output && { ...target.render, output };
  }

  async #newOutputFor(target: Target): Promise<Output | undefined> {
    const key = target.render.inputs;
    const isFirst = !this.#twins.has(key);
    const twins = this.#twins.get(key) ?? this.#renderTwice(target.inputs);
    this.#twins.set(key, twins);
    const { first, second, isRandom } = await twins;
    if (!isRandom) {
      const output = this.#shared.get(key) ?? { objects: first };
      this.#shared.set(key, output);
      return output;
    }

    // No two clusters may start from the same render, or they would share their keys.
    const [fresh, others] = isFirst
      ? [first, [second]]
      : [await this.#renderOnce(target.inputs), [first, second]];
    const earlier = await this.#fetchEarlier(target, objectsWithGeneratedFields(fresh, second));
    if (!earlier) return undefined;
    const { objects, generated } = await keepGenerated(
      fresh,
      others,
      earlier,
      target.inputs.values,
    );
    return { objects: this.#pool.add(objects), generated };
  }

  async #renderTwice(inputs: ChartInputs): Promise<Twins> {
    const renders = [this.#renderOnce(inputs), this.#renderOnce(inputs)] as const;
    await Promise.allSettled(renders);
    const [first, second] = await Promise.all(renders);
    return { first, second, isRandom: objectsWithGeneratedFields(first, second).length > 0 };
  }

  async #renderOnce(inputs: ChartInputs): Promise<Manifest[]> {
    const { known, signal } = this.#request;
    const documents = await this.#folder.render(inputs, signal);
    return this.#pool.add(sourceObjectsIn(documents, known.pin, this.#chart));
  }

  /** What the cluster holds comes first, since a later revision may have been rolled back. Undefined if it does not answer. */
  async #fetchEarlier(
    { member, client, reader }: Target,
    generating: readonly Manifest[],
  ): Promise<KeptObjects[] | undefined> {
    const { distribution } = this.#request;
    this.#stored ??= fetchChartRenderings(this.#dependencies.hub, distribution);
    const held = heldContentOf(distribution, member.name);
    const { holds = [], others = [] } = Object.groupBy(await this.#stored, ({ id }) =>
      contentDigestOfPin(id) === held ? 'holds' : 'others',
    );
    const outputsIn = (renderings: PinnedRendering[]): Output[] =>
      renderings.flatMap(({ renders }) => {
        const render = renders.clusters.get(member.name);
        if (!render?.output || render.clusterId !== member.id) return [];
        return predatesAdoption(distribution, render, member.name)
          ? []
          : [{ generated: [], ...render.output }];
      });
    const live = await this.#ifAnswering(member.name, () =>
      fetchLiveCopies(this.#withDeadline(client), generating, reader),
    );
    return live && [...outputsIn(holds), { objects: live }, ...outputsIn(others)];
  }

  #withDeadline(client: KubeClient): KubeClient {
    const { signal } = this.#request;
    return client.until(AbortSignal.any([signal, AbortSignal.timeout(MEMBER_TIMEOUT_MS)]));
  }

  async #ifAnswering<T>(cluster: string, ask: () => Promise<T>): Promise<T | undefined> {
    try {
      return await ask();
    } catch (error) {
      this.#request.signal.throwIfAborted();
      this.#unanswered.set(cluster, error);
      return undefined;
    }
  }
}
