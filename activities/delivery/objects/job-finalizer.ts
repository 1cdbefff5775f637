// A Job with a short time to live would be gone before Slipway saw how it ended, so a finalizer keeps
// it until its outcome is recorded. The finalizer includes the Job's key, which tells this Job from
// an earlier one of the same name.
import { valueAt } from '../../../src/common/json.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest, Resource } from '../../../src/kube/objects.ts';

const PREFIX = 'slipway.dev/run-';

export const withJobFinalizer = (object: Manifest, jobKey: string): Manifest =>
  valueAt(object, 'spec', 'ttlSecondsAfterFinished') === undefined
    ? object
    : { ...object, metadata: { ...object.metadata, finalizers: [PREFIX + jobKey] } };

/** Without `jobKey`, the finalizer of any Job counts. */
export const hasJobFinalizer = ({ metadata }: KubeObject, jobKey?: string): boolean =>
  (metadata.finalizers ?? []).some((name) =>
    jobKey === undefined ? name.startsWith(PREFIX) : name === PREFIX + jobKey,
  );

/** Returns the object as it is afterwards, or undefined if it is gone. The caller retries on a conflict. */
export async function removeJobFinalizer(
  member: KubeClient,
  resource: Resource,
  live: KubeObject,
): Promise<KubeObject | undefined> {
  if (!hasJobFinalizer(live)) return live;
  const { resourceVersion, finalizers = [] } = live.metadata;
  const metadata = {
    resourceVersion,
    finalizers: finalizers.filter((name) => !name.startsWith(PREFIX)),
  };
  return member.patch(resource, live.metadata, { metadata }).catch(ignoring(404));
}
