import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { EtcdClient, type LiveMember } from '../../../src/clusters/kubeadm/etcd.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { issueCertificate } from '../../../src/pki/certificates.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { inCluster, readKey } from '../provisioning/credentials.ts';
import type { Site } from '../provisioning/site.ts';

/** A site, from within its cluster. */
export interface Inside extends Site {
  client: KubeClient;
  etcd: EtcdClient;
}

export function inside<T>(
  { etcdClients }: ClusterDependencies,
  site: Site,
  work: (within: Inside) => Promise<T>,
): Promise<T> {
  return inCluster(site, async (client) => {
    const ca = await readKey(site, 'etcd');
    const identity = etcdClients.get(ca.cert) ?? issueCertificate(ca, { commonName: 'slipway' });
    etcdClients.set(ca.cert, identity, { noUpdateTTL: true });
    return work({
      ...site,
      client,
      etcd: new EtcdClient(client, { ...(await identity), ca: ca.cert }, site.signal),
    });
  });
}

export const etcdMembers = (
  { etcd, cluster }: Inside,
  machines: readonly Machine[] = cluster.status?.machines ?? [],
): Promise<LiveMember[] | undefined> =>
  etcd.members(machines.flatMap(({ role, nodeName }) => (role === 'master' && nodeName) || []));

/** Through a member that stays. */
export async function expel(
  { etcd }: Inside,
  members: readonly LiveMember[],
  member: LiveMember,
): Promise<void> {
  const stays = members.find(({ id, isHealthy }) => isHealthy && id !== member.id);
  if (!stays) throw new Error('no other member of etcd is healthy');
  if (member.isHealthy) await etcd.handOverLeadership(member.name, stays);
  await etcd.remove(member, stays.name);
}
