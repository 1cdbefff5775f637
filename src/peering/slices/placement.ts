// Where the workloads of a granted slice run. Slipway as a provider names a namespace in its answer.
// Liqo names none, and gives a slice no rights, until a NamespaceMap asks it for a namespace.
import { originOf } from '../../api/liqo-names.ts';
import type { MappingPhase, NamespaceMap } from '../../api/liqo-offloading.ts';
import type { ResourceSlice } from '../../api/liqo.ts';
import { isManagedBySlipway } from '../../api/names.ts';
import type { Report } from '../../api/status.ts';
import { workloadNamespaceOf, type SlicePrincipal } from '../credentials/principals.ts';
import { isSliceAccepted } from './status.ts';

export interface Placement {
  /** Absent until the namespace exists. */
  namespace?: string;
  /** Set if the provider runs Liqo. The NamespaceMap has the same name as the namespace that it asks for. */
  map?: { name: string; state: MappingPhase | 'Absent' | 'Pending' };
}

/** The reasons for which a slice that is granted is not Ready. */
export const WORKLOAD_REASONS = {
  awaitingNamespace: 'AwaitingNamespace',
  noNamespace: 'NoNamespace',
  cannotRunPods: 'CannotRunPods',
} as const;

/** True if Liqo has granted this copy. Slipway as a provider always writes `observedGeneration`, and Liqo never does. */
export const needsNamespaceMap = (copy: ResourceSlice): boolean =>
  isSliceAccepted(copy, 'Authentication') &&
  isSliceAccepted(copy, 'Resources') &&
  copy.status?.observedGeneration === undefined &&
  copy.status?.namespace === undefined;

export const isOwnNamespaceMap = (map: NamespaceMap, consumer: string): boolean =>
  isManagedBySlipway(map) && originOf(map) === consumer;

export function placementByMap(
  principal: SlicePrincipal,
  map: NamespaceMap | undefined,
): Placement {
  const name = workloadNamespaceOf(principal);
  if (map?.metadata.deletionTimestamp) return { map: { name, state: 'Terminating' } };
  if (map?.spec?.desiredMapping?.[name] !== name) return { map: { name, state: 'Absent' } };
  const state = map.status?.currentMapping?.[name]?.phase ?? 'Pending';
  return { namespace: state === 'Accepted' ? name : undefined, map: { name, state } };
}

export const withPlacement = (slice: ResourceSlice, { namespace }: Placement): ResourceSlice =>
  namespace ? { ...slice, status: { ...slice.status, namespace } } : slice;

/** Takes the report on a slice's grant. The result is Ready only if the slice also has a namespace. */
export function toPlacementReport(grant: Report, { namespace, map }: Placement): Report {
  if (grant.state !== 'Ready') return grant;
  if (namespace) {
    return map ? { ...grant, message: `${grant.message}; create Pods there as ShadowPods` } : grant;
  }
  if (map && map.state !== 'CreationLoopBackOff') {
    return {
      state: 'Progressing',
      reason: WORKLOAD_REASONS.awaitingNamespace,
      message: `${grant.message}. Waiting for Liqo to act on NamespaceMap ${map.name}, for which its offloading module must be enabled`,
    };
  }
  const cause = map
    ? `Liqo cannot create namespace ${map.name}; if the provider has another namespace of that name, give the slice another name, and otherwise see the log of Liqo's controller manager`
    : "The controller of the slice's class has named no namespace; it must set status.namespace of the slice's copy, and give the slice rights there";
  return {
    state: 'NotReady',
    reason: WORKLOAD_REASONS.noNamespace,
    message: `${grant.message}. ${cause}`,
  };
}
