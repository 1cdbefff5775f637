import { unlessStalled } from '../../../src/common/failures.ts';
import { memoize } from '../../../src/common/memoize.ts';
import {
  contentOf,
  type Alternatives,
  type Deliverable,
} from '../../../src/delivery/content/content.ts';
import { marksByRefId } from '../../../src/delivery/intent/wants.ts';
import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import {
  fetchChartRenderings,
  fetchPinnedRendering,
} from '../../../src/delivery/sources/pins/fetch-rendering.ts';
import type {
  Destination,
  PinnedRendering,
} from '../../../src/delivery/sources/pins/pinned-rendering.ts';
import { redactorOf } from '../../../src/delivery/sources/redaction.ts';
import type { ObjectMeta } from '../../../src/kube/objects.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';

const marksOf = memoize((objects: Alternatives[]) => marksByRefId(objects.flat()));

/** What a sync needs from the revisions that a cluster is not being given. They are read only when asked for. */
export class StoredPins {
  readonly #hub: ObjectReader;
  readonly #object: Deliverable;
  #all?: Promise<PinnedRendering[]>;
  #current?: Promise<PinnedRendering | undefined>;

  constructor(hub: ObjectReader, object: Deliverable) {
    this.#hub = hub;
    this.#object = object;
  }

  /** Newest first. */
  async fetchReleasesOn(cluster: Destination): Promise<HelmRelease[]> {
    const renderings = await this.#fetchAll();
    return renderings.flatMap((each) => each.helmReleaseOn(cluster) ?? []);
  }

  async fetchRedactorOn(cluster: string): Promise<(text: string) => string> {
    return redactorOf((await this.#fetchAll()).flatMap((each) => each.secretTextsOn(cluster)));
  }

  /** The metadata of the objects that the newest pin has for the cluster, by `refIdOf`. */
  async fetchCurrentMarksOn(cluster: Destination): Promise<ReadonlyMap<string, ObjectMeta>> {
    const content = contentOf(this.#object);
    if ('pin' in content) {
      this.#current ??= fetchPinnedRendering(this.#hub, this.#object, content.pin);
    }
    const rendering = await this.#current;
    return marksOf(unlessStalled(() => rendering?.for(cluster)) ?? []);
  }

  #fetchAll(): Promise<PinnedRendering[]> {
    this.#all ??= fetchChartRenderings(this.#hub, this.#object);
    return this.#all;
  }
}
