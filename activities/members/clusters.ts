import { recordedClusterIdentityOf } from '../../src/api/cluster-identity.ts';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { joinedSecretName, labels, SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { fetchStoredEndpoint } from '../../src/members/access/endpoints.ts';
import { backupAnnotationsOf } from '../../src/members/cluster/backup-annotations.ts';
import {
  probeProblemsOf,
  readMemberInputs,
  type ProbeProblems,
} from '../../src/members/cluster/inputs.ts';
import { clusterLifecycle } from '../../src/members/cluster/lifecycle.ts';
import { storeFormerIdentity } from '../../src/members/identity/former-members.ts';
import { secretVersions } from '../../src/runtime/readers.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { checkSameInputs, getIfCurrent } from '../runtime/precondition.ts';
import type { MemberDependencies } from './dependencies.ts';

export function registrationActivities({ hub, reader, members }: MemberDependencies) {
  const fetchCluster = (precondition: Precondition): Promise<Cluster> =>
    getIfCurrent(hub, clusterLifecycle, precondition);

  return {
    async writeBackupAnnotations(precondition: Precondition): Promise<void> {
      const annotations = backupAnnotationsOf(await fetchCluster(precondition));
      await hub.patch(clusters, precondition, { metadata: { annotations } });
    },

    /** Stalls unless the credentials are well formed. The monitor finds out whether they work. */
    async checkCredentials(precondition: Precondition): Promise<void> {
      await fetchStoredEndpoint(hub, await fetchCluster(precondition));
    },

    async readProbeProblems(precondition: Precondition): Promise<ProbeProblems> {
      const cluster = await fetchCluster(precondition);
      checkSameInputs(precondition, await readMemberInputs(cluster, reader));
      return probeProblemsOf(cluster);
    },

    async labelCluster(precondition: Precondition, wanted: Record<string, string>): Promise<void> {
      const { metadata } = await fetchCluster(precondition);
      await hub.patch(clusters, metadata, { metadata: { labels: wanted } });
    },

    async rememberIdentity(precondition: Precondition): Promise<void> {
      const identity = recordedClusterIdentityOf(await fetchCluster(precondition));
      if (identity) await storeFormerIdentity(hub, precondition.name, identity);
    },

    /** Deletes the Secret that `slipway join` made for this Cluster, and no other. */
    async forgetCredentials(precondition: Precondition): Promise<void> {
      const cluster = await fetchCluster(precondition);
      members.forget(precondition.name);
      const name = cluster.spec?.secretRef?.name;
      if (name !== joinedSecretName(precondition.name)) return;
      const secret = await hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name });
      if (secret?.metadata.labels?.[labels.joined]) {
        await hub.delete(secretVersions, secret.metadata);
      }
    },
  };
}
