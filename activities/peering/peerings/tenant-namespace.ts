import { liqoLabels, liqoNames, peerOf } from '../../../src/api/liqo-names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import { listTenantNamespaces } from '../../../src/peering/peers/lookups.ts';
import type { PeerConnection } from './context.ts';

/** Returns the name of the namespace that a cluster keeps for its peer, and creates it if it is missing. */
export async function ensureTenantNamespace(
  { name: cluster, member }: PeerConnection,
  peer: string,
): Promise<string> {
  const labelled = await listTenantNamespaces(member, peer);
  if (labelled.length > 1) {
    throw new Stalled(
      'Ambiguous',
      `In Cluster ${cluster}, namespaces ${formatList(labelled.map(({ metadata }) => metadata.name))} are all labelled for ${peer}; remove the labels from all but one, then run "slipway retry"`,
    );
  }
  const [found] = labelled;
  const name = found?.metadata.name ?? liqoNames.tenantNamespace(peer);
  const existing = found ?? (await member.get(namespaces, { name }));
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`namespace ${name} of ${cluster} is still being deleted`);
  }
  const labelledFor = peerOf(existing);
  if (labelledFor !== undefined && labelledFor !== peer) {
    throw new Stalled(
      'NameTaken',
      `In Cluster ${cluster}, namespace ${name} is labelled for ${labelledFor}; label another namespace for ${peer}, then run "slipway retry"`,
    );
  }
  if (!found) {
    await member.apply(namespaces, {
      metadata: { name, labels: { [liqoLabels.tenantNamespace]: 'true', [liqoLabels.peer]: peer } },
    });
  }
  return name;
}
