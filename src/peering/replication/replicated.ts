// A ResourceSlice or a Renew exists twice: as an original on the consumer, and as a copy on the provider.
import { isDeepStrictEqual } from 'node:util';
import { liqoAnnotations, liqoLabels, originOf } from '../../api/liqo-names.ts';
import type { Renew, ResourceSlice } from '../../api/liqo.ts';
import type { Report } from '../../api/status.ts';
import { required } from '../../common/failures.ts';
import { omit } from '../../common/json.ts';
import { keyText, type ObjectMeta } from '../../kube/objects.ts';

export type Replicated = ResourceSlice | Renew;

export const consumerOfCopy = (copy: Replicated): string =>
  required(originOf(copy), `label ${liqoLabels.origin} of ${keyText(copy.metadata)}`);

/** A Renew has no such field. */
export const specProviderOf = ({ spec }: Replicated): string | undefined =>
  spec && 'providerClusterID' in spec ? spec.providerClusterID : undefined;

export const hasSameSpec = (a: Replicated, b: Replicated): boolean =>
  isDeepStrictEqual(a.spec ?? {}, b.spec ?? {});

/** Slipway records which generation its answer is for. Liqo does not, so its answer always counts as current. */
export const isAnswerCurrent = ({ metadata, status }: Replicated): boolean =>
  (status?.observedGeneration ?? metadata.generation) === metadata.generation;

export const AWAITING_PROVIDER: Report = {
  state: 'Progressing',
  reason: 'AwaitingProvider',
  message: 'Copied to the provider, which has not answered yet',
};

/** The metadata of a new copy. Marks that control an object, such as a pause or a cordon, stay on their own side. */
export function copyMetadataOf(
  { name, labels = {}, annotations = {} }: ObjectMeta,
  namespace: string,
  consumer: string,
): ObjectMeta {
  const withoutOwn = (marks: Record<string, string>): Record<string, string> =>
    omit(marks, ...Object.keys(marks).filter((key) => key.startsWith('slipway.dev/')));
  return {
    name,
    namespace,
    labels: {
      ...omit(withoutOwn(labels), liqoLabels.ownership),
      [liqoLabels.replication]: 'false',
      [liqoLabels.replicated]: 'true',
      [liqoLabels.origin]: consumer,
      [liqoLabels.peer]: consumer,
    },
    annotations: omit(
      withoutOwn(annotations),
      liqoAnnotations.cordon,
      liqoAnnotations.tenantCordon,
    ),
  };
}
