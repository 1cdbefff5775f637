import { valueAt } from '../../common/json.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { ObjectType } from '../../kube/refs.ts';

/** The scheduler sets this on a claim once a Pod needs it. */
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

const isClaim = ({ apiVersion, kind }: ObjectType): boolean =>
  apiVersion === 'v1' && kind === 'PersistentVolumeClaim';

/** The StorageClass of a pending claim that no Pod has asked for yet. Undefined for any other object. */
export function classOfUnusedClaim(type: ObjectType, live: KubeObject): string | undefined {
  if (!isClaim(type) || valueAt(live, 'status', 'phase') !== 'Pending') return undefined;
  const { annotations, deletionTimestamp } = live.metadata;
  const hasVolume = annotations?.[SELECTED_NODE] ?? valueAt(live, 'spec', 'volumeName');
  const name = valueAt(live, 'spec', 'storageClassName');
  return !hasVolume && !deletionTimestamp && typeof name === 'string' && name ? name : undefined;
}
