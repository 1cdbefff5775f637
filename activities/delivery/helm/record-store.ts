// Keeps a release's record in a ConfigMap in the release's namespace. It has no owner label, so it is not a copy.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations, labels, managedBySlipway } from '../../../src/api/names.ts';
import { parseStoredJson } from '../../../src/common/stored-json.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { releaseLabelOf, type ReleaseKey } from '../../../src/delivery/sources/helm/hooks.ts';
import {
  recordNameOf,
  releaseRecord,
  type ReleaseRecord,
} from '../../../src/delivery/sources/helm/release-record.ts';
import { configMaps, secrets, type ConfigMap } from '../../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { metadataOf, uidOf, type KubeObject, type ObjectMeta } from '../../../src/kube/objects.ts';
import { clearReleasePatch, ownerMarkOf, releasePatch, wasReleased } from '../objects/ownership.ts';
import { writeInNamespace } from './hook-objects.ts';
import type { ReleaseScope } from './release-scope.ts';

const RECORD_KEY = 'release';
/** In place of a record: the UID of Helm's own, whose release Slipway has adopted and removed since. */
const OUTDATED_KEY = 'outdatedHelmRecord';

const refOfRecord = (release: ReleaseKey): ObjectRef => ({
  apiVersion: configMaps.apiVersion,
  kind: configMaps.kind,
  namespace: release.namespace,
  name: recordNameOf(release),
});

export const fetchRecordObject = (
  member: KubeClient,
  release: ReleaseKey,
): Promise<ConfigMap | undefined> => member.getIfServed(configMaps, refOfRecord(release));

export function recordIn(live: ConfigMap | undefined): ReleaseRecord | undefined {
  const text = live?.data?.[RECORD_KEY];
  if (!live || text === undefined) return undefined;
  const source = describeRef({ kind: configMaps.kind, ...live.metadata });
  const remedy = 'delete it in the member, and run "slipway retry"';
  return parseStoredJson(text, releaseRecord, { source, remedy });
}

/** The metadata of the Secret in which Helm records the release as deployed, unless `live` knows better. */
export async function findHelmRecord(
  member: KubeClient,
  { name, namespace }: ReleaseKey,
  live: ConfigMap | undefined,
): Promise<KubeObject | undefined> {
  const labelSelector = `owner=helm,name=${name},status=deployed`;
  const found = await member.list(metadataOf(secrets), { namespace, labelSelector });
  return found.find(
    ({ metadata }) =>
      metadata.name.startsWith(`sh.helm.release.v1.${name}.v`) &&
      metadata.uid !== live?.data?.[OUTDATED_KEY],
  );
}

/** Every write is conditional, so a try that was given up cannot undo the progress of a later one. */
export class RecordStore {
  readonly ref: ObjectRef;
  readonly #scope: ReleaseScope;
  readonly #release: ReleaseKey;
  #live: ConfigMap | undefined;

  private constructor(scope: ReleaseScope, release: ReleaseKey, live: ConfigMap | undefined) {
    this.ref = refOfRecord(release);
    this.#scope = scope;
    this.#release = release;
    this.#live = live;
  }

  static async open(scope: ReleaseScope, release: ReleaseKey): Promise<RecordStore> {
    return new RecordStore(scope, release, await fetchRecordObject(scope.member, release));
  }

  get live(): ConfigMap | undefined {
    return this.#live;
  }

  get isOwn(): boolean {
    return this.#live !== undefined && ownerMarkOf(this.#live) === this.#scope.owner.id;
  }

  /** The ConfigMap, unless it only says that Helm's record is outdated. Anyone may overwrite that. */
  get claimed(): ConfigMap | undefined {
    return this.#live?.data?.[OUTDATED_KEY] === undefined ? this.#live : undefined;
  }

  async save(record: ReleaseRecord): Promise<void> {
    const marks = { annotations: { [annotations.owner]: this.#scope.owner.id } };
    await this.#write(marks, { [RECORD_KEY]: JSON.stringify(record) });
  }

  /** Leaves the record for `successor`, or for whoever comes next. */
  async release(successor?: string): Promise<void> {
    const live = this.#live;
    if (!live) return;
    const patch = releasePatch(live, this.#scope.owner, successor);
    await this.#scope.access.remove(this.ref, (client) =>
      client.patch(configMaps, this.ref, patch).catch(ignoring(404)),
    );
  }

  /** `outdated` is Helm's record of the release. It must not be believed again, and a note stays as long as it does. */
  async delete(outdated?: KubeObject): Promise<void> {
    const live = this.#live;
    if (!live) return;
    if (!outdated) {
      return this.#scope.access.remove(this.ref, (client) =>
        client.delete(configMaps, live.metadata),
      );
    }
    const uid = uidOf(outdated);
    const { apiVersion, kind } = secrets;
    const ownerReferences = [{ apiVersion, kind, name: outdated.metadata.name, uid }];
    await this.#write({ ownerReferences }, { [OUTDATED_KEY]: uid });
  }

  async #write(marks: Partial<ObjectMeta>, data: Record<string, string>): Promise<void> {
    const { apiVersion, kind, ...key } = this.ref;
    const metadata = {
      ...key,
      ...marks,
      labels: { ...managedBySlipway, [labels.release]: releaseLabelOf(this.#release) },
      resourceVersion: this.#live?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
    };
    const object = { apiVersion, kind, metadata, data };
    this.#live = await writeInNamespace(this.#scope.access, object, async (client) => {
      const applied = await client.apply(configMaps, object);
      return wasReleased(applied)
        ? client.patch(configMaps, key, clearReleasePatch(applied))
        : applied;
    });
  }
}
