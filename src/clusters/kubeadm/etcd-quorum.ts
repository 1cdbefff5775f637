export interface EtcdMember {
  /** 64 bits, in decimal. */
  id: string;
  /** Its Node's. Empty until it has started. */
  name: string;
  isLearner: boolean;
  isHealthy: boolean;
}

export function hasQuorum(members: readonly EtcdMember[]): boolean {
  const voters = members.filter(({ isLearner }) => !isLearner);
  return voters.filter(({ isHealthy }) => isHealthy).length > voters.length / 2;
}

/** etcd needs a majority to agree to the removal, and must have one afterwards. */
export const mayLeave = (members: readonly EtcdMember[], nodeName: string | undefined): boolean =>
  hasQuorum(members) && hasQuorum(members.filter(({ name }) => name !== nodeName));

/** What a master that failed to join leaves behind. It blocks every later join. */
export const isUnstarted = ({ name, isLearner }: EtcdMember): boolean => !name || isLearner;
