import type { ClusterState } from '../../api/cluster.ts';
import type { Problem } from '../../common/failures.ts';
import type { Selectable } from '../../runtime/stages/cluster-selection.ts';

/** A Cluster as one namespace sees it. */
export interface Member extends Selectable {
  /** Two Clusters that lead to the same cluster have the same id. */
  id?: string;
  generation?: number;
  state: ClusterState;
  /** When a probe last succeeded. Set only while the member is Offline. */
  lastAnswer?: string;
  /** Whether `spec.allowedNamespaces` includes the namespace. */
  isOpen: boolean;
  ownerNamespace?: string;
  /** The kinds that teams may deliver besides the everyday ones. */
  allowedKinds?: readonly string[];
  /** Set while the member's identity is not confirmed. Nothing may be sent to it then, whatever its state. */
  identityProblem?: Problem;
  /** Increases when the Cluster comes to refer to a different cluster. Absent for the first one. */
  incarnation?: number;
}

/** The state Approved also means that the member answers: an approved member that stops answering is Offline. */
export const isApprovedAndOnline = (state: ClusterState | undefined): boolean =>
  state === 'Approved';

/** Whether Slipway may send requests to the member now. `isUsable` is the same test for a Cluster. */
export const acceptsRequests = ({
  state,
  identityProblem,
}: Pick<Member, 'state' | 'identityProblem'>): boolean =>
  isApprovedAndOnline(state) && !identityProblem;
