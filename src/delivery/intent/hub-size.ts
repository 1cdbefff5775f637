// The hub stores a spec and its status as one value of limited size, so a spec must leave room for its status.
import { annotations } from '../../api/names.ts';
import { Stalled } from '../../common/failures.ts';
import { toJson } from '../../common/json-text.ts';
import { countOf } from '../../common/text.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isPinned, type Deliverable } from '../content/content.ts';
import { isJobOrPod } from '../content/workload.ts';
import { specRenderingOf } from './spec-rendering.ts';

/** etcd's default. */
export const MAX_STORED_BYTES = 1536 * 1024;

/** For the metadata that the hub and Slipway add, and for all of status that does not grow with the fleet. */
const BASE_BYTES = 16 * 1024;
/** A cluster may have an entry of its own in `status.copies`, and is named in several lists. */
const BYTES_PER_CLUSTER = 250;
const LISTS_OF_CLUSTERS = 4;
/** One entry in `status.copies[].runs`. These pass through Temporal too, whose payloads hold 2 MB. */
const BYTES_PER_RUN = 25;

/** The API server writes each of these characters as an escape of six bytes. */
const ESCAPED = /[<>&\u2028\u2029]/g;

/** What the hub needs to store a value. */
export function storedBytesOf(value: unknown): number {
  const text = toJson(value ?? null);
  const escaped = text.length - text.replaceAll(ESCAPED, '').length;
  return Buffer.byteLength(text) + 5 * escaped;
}

const bytesOfSpecs = new WeakMap<object, number>();

/**
 * The bytes of what the author wrote, with kubectl's copy of it in an annotation. `managedFields` do
 * not count, because the API server drops them from an object that would otherwise not fit.
 */
export function authoredBytesOf({ metadata, spec }: KubeObject & { spec: object }): number {
  const ofSpec = bytesOfSpecs.get(spec) ?? storedBytesOf(spec);
  bytesOfSpecs.set(spec, ofSpec);
  const noted = { ...metadata.annotations, [annotations.seenAs]: undefined };
  return ofSpec + storedBytesOf([metadata.labels ?? {}, noted]);
}

/** Such an object gets no finalizer, which leaves its last bytes for a status that says why. */
export const isTooLargeToStart = (object: Deliverable): boolean =>
  !object.status?.inventory &&
  !object.status?.lastValidSpec &&
  authoredBytesOf(object) + BASE_BYTES > MAX_STORED_BYTES;

export const formatKiB = (bytes: number): string =>
  `${Math.ceil(bytes / 1024).toLocaleString('en-US')} KiB`;

/** Throws Stalled unless the hub can store the object with the status that it needs for these clusters. */
export function checkRoomForStatus(object: Deliverable, clusters: readonly string[]): void {
  const objects = isPinned(object.spec) ? [] : specRenderingOf(object).base.flat();
  const jobs = objects.filter(isJobOrPod).length;
  // `status.gates` may repeat the stages.
  const needed = clusters.reduce(
    (sum, name) => sum + BYTES_PER_CLUSTER + LISTS_OF_CLUSTERS * name.length + jobs * BYTES_PER_RUN,
    BASE_BYTES + storedBytesOf(object.spec.rollout),
  );
  const authored = authoredBytesOf(object);
  if (authored + needed <= MAX_STORED_BYTES) return;
  const ofJobs = jobs > 0 ? `${countOf(jobs, 'Job')} on ` : '';
  const purpose = clusters.length > 0 ? ` for ${ofJobs}${countOf(clusters.length, 'cluster')}` : '';
  throw new Stalled(
    'InputTooLarge',
    `this object has ${formatKiB(authored)} and its status needs ${formatKiB(needed)}${purpose}, but the hub stores only ${formatKiB(MAX_STORED_BYTES)} for both; split it`,
  );
}
