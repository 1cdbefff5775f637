import type { ClusterState } from '../../api/cluster.ts';
import type { Problem } from '../../common/failures.ts';
import type { Selectable } from '../../runtime/stages/cluster-selection.ts';

/** A Cluster as one namespace sees it. */
export interface Member extends Selectable {
  /** Equal for two names of one cluster. */
  id?: string;
  generation?: number;
  state: ClusterState;
  /** Only while it is Offline. */
  lastAnswer?: string;
  isOpen: boolean;
  ownerNamespace?: string;
  /** Why nothing may be sent to it, whatever its state: it is not known to be the cluster that it names. */
  blocker?: Problem;
  /** Changes when the name comes to stand for another cluster. Absent for the first. */
  incarnation?: number;
}
