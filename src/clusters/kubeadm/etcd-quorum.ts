export interface EtcdMember {
  /** 64 bits, in decimal. */
  id: string;
  /** The name of its Node. It is empty until the member has started. */
  name: string;
  isLearner: boolean;
  isHealthy: boolean;
  /** kubeadm issues all of a master's certificates together, so they all expire then. In milliseconds since the epoch. */
  certificateExpiresAt?: number;
}

export function hasQuorum(members: readonly EtcdMember[]): boolean {
  const voters = members.filter(({ isLearner }) => !isLearner);
  return voters.filter(({ isHealthy }) => isHealthy).length > voters.length / 2;
}

/** etcd needs a majority to agree to the removal, and must have one afterwards. */
export const mayLeave = (members: readonly EtcdMember[], nodeName: string | undefined): boolean =>
  hasQuorum(members) && hasQuorum(members.filter(({ name }) => name !== nodeName));

/** A master that fails to join leaves such a member behind, and that member blocks every later join. */
export const isUnstarted = ({ name, isLearner }: EtcdMember): boolean => !name || isLearner;
