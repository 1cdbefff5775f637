import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import type { EtcdMember } from '../../../src/clusters/kubeadm/etcd-quorum.ts';
import { EtcdClient } from '../../../src/clusters/kubeadm/etcd.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { issueCertificate } from '../../../src/pki/certificates.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';
import { readKey, withClusterClient } from '../provisioning/credentials.ts';

/** Clients for the cluster's own API server and etcd. */
export interface ControlPlaneClients {
  client: KubeClient;
  etcd: EtcdClient;
}

export type ControlPlaneScope = ClusterScope & ControlPlaneClients;

export function withControlPlane<Scope extends Pick<ClusterScope, 'hub' | 'cluster' | 'signal'>, T>(
  { etcdCertificates }: ClusterDependencies,
  scope: Scope,
  work: (scope: Scope & ControlPlaneClients) => Promise<T>,
): Promise<T> {
  return withClusterClient(scope, async (client) => {
    const ca = await readKey(scope, 'etcd');
    const certificate =
      etcdCertificates.get(ca.cert) ?? issueCertificate(ca, { commonName: 'slipway' });
    etcdCertificates.set(ca.cert, certificate, { noUpdateTTL: true });
    const etcd = new EtcdClient(client, { ...(await certificate), ca: ca.cert }, scope.signal);
    return work({ ...scope, client, etcd });
  });
}

/** Asks etcd on the masters among `machines`. Undefined if none answers. */
export function listEtcdMembers(
  { etcd, cluster }: Pick<ControlPlaneScope, 'etcd' | 'cluster'>,
  machines: readonly Machine[] = cluster.status?.machines ?? [],
): Promise<EtcdMember[] | undefined> {
  const masters = machines.filter(({ role }) => role === 'master');
  return etcd.listMembers(masters.flatMap(({ nodeName }) => nodeName ?? []));
}

/** Sends the request to a member that stays, which first takes over as the leader if need be. */
export async function removeEtcdMember(
  { etcd }: ControlPlaneScope,
  members: readonly EtcdMember[],
  member: EtcdMember,
): Promise<void> {
  const staying = members.find(({ id, isHealthy }) => isHealthy && id !== member.id);
  if (!staying) throw new Error('no other member of etcd is healthy');
  if (member.isHealthy) await etcd.handOverLeadership(member.name, staying);
  await etcd.removeMember(member, staying.name);
}
