// A Job with a short time to live would be gone before anyone saw how it ended, so a finalizer holds
// it until that is recorded. The finalizer names the run, which tells it from a namesake's.
import { valueAt } from '../../../src/common/json.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest, Resource } from '../../../src/kube/objects.ts';

const PREFIX = 'slipway.dev/run-';

export const withRunFinalizer = (object: Manifest, run: string): Manifest =>
  valueAt(object, 'spec', 'ttlSecondsAfterFinished') === undefined
    ? object
    : { ...object, metadata: { ...object.metadata, finalizers: [PREFIX + run] } };

export const hasRunFinalizer = ({ metadata }: KubeObject, run = ''): boolean =>
  metadata.finalizers?.some((name) => name.startsWith(PREFIX + run)) ?? false;

/** The object as it then is. A conflict is the caller's to retry. */
export async function removeRunFinalizer(
  member: KubeClient,
  resource: Resource,
  live: KubeObject,
): Promise<KubeObject | undefined> {
  if (!hasRunFinalizer(live)) return live;
  const { resourceVersion, finalizers = [] } = live.metadata;
  const metadata = {
    resourceVersion,
    finalizers: finalizers.filter((name) => !name.startsWith(PREFIX)),
  };
  return member.patch(resource, live.metadata, { metadata }).catch(ignoring(404));
}
