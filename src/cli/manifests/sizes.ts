// The limits that the hub sets on the size of an object of any kind.
import { LAST_APPLIED } from '../../delivery/content/server-fields.ts';
import { formatKiB, MAX_STORED_BYTES, storedBytesOf } from '../../delivery/intent/hub-size.ts';
import type { KubeObject } from '../../kube/objects.ts';

const MAX_ANNOTATION_BYTES = 256 * 1024;

const bytesOfAnnotations = (annotations: Record<string, string> = {}): number =>
  Buffer.byteLength(Object.entries(annotations).flat().join(''));

export function describeExcess(object: KubeObject): string[] {
  const bytes = storedBytesOf(object);
  if (bytes <= MAX_STORED_BYTES) return [];
  return [
    `this object has ${formatKiB(bytes)}, but the hub stores only ${formatKiB(MAX_STORED_BYTES)}; make it smaller`,
  ];
}

export function describeLongAnnotations({ metadata }: KubeObject): string[] {
  const bytes = bytesOfAnnotations(metadata.annotations);
  if (bytes <= MAX_ANNOTATION_BYTES) return [];
  return [
    `metadata.annotations have ${formatKiB(bytes)}, but the hub allows only ${formatKiB(MAX_ANNOTATION_BYTES)}; shorten them`,
  ];
}

/** Whether the copy that a client-side apply puts into an annotation would be over the limit. */
export function needsServerSideApply(object: KubeObject): boolean {
  const { [LAST_APPLIED]: _earlier, ...annotations } = object.metadata.annotations ?? {};
  const applied = { ...object, metadata: { ...object.metadata, annotations } };
  return (
    bytesOfAnnotations({ ...annotations, [LAST_APPLIED]: '' }) + storedBytesOf(applied) >
    MAX_ANNOTATION_BYTES
  );
}
