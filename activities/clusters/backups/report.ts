import { BACKED_UP } from '../../../src/api/backups.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { findCondition } from '../../../src/api/status.ts';
import {
  isOverdue,
  statusWithBackups,
  type BackupsChange,
} from '../../../src/clusters/backups/status.ts';
import { digest } from '../../../src/common/digest.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { ClusterOnHub } from '../provisioning/credentials.ts';
import { fetchAgain } from '../provisioning/task-cluster.ts';

export const findAccount = (hub: KubeClient, { spec }: ProvisionedCluster) =>
  hub.get(cloudAccounts, { name: spec.accountName });

/**
 * Brings `status.backups` and the condition BackedUp up to date, and records an Event when backups begin
 * to fail, become overdue or recover. `outcome` is dropped unless the account still has the settings with
 * which it was reached, since it may be about another bucket.
 */
export async function writeBackupStatus(
  onHub: ClusterOnHub,
  outcome?: { settings: object; change: BackupsChange },
): Promise<void> {
  const { hub } = onHub;
  const { before, after } = await updateStatus(
    hub,
    provisionedClusters,
    () => fetchAgain(onHub),
    async (cluster) => {
      const account = await findAccount(hub, cluster);
      const applies = outcome && digest(outcome.settings) === digest(account?.spec.backups ?? {});
      const change = applies ? outcome.change : undefined;
      return statusWithBackups({ cluster, account, now: Date.now() }, change);
    },
  );
  const { failures, lastError } = after.status?.backups ?? {};
  if (failures && lastError && !before.status?.backups?.failures) {
    const message = `A backup failed, and will be tried again: ${lastError.message}`;
    await recordEvent(hub, after, { type: 'Warning', reason: 'BackupFailed', message });
  }
  const condition = findCondition(after.status?.conditions, BACKED_UP);
  if (condition && isOverdue(before.status) !== isOverdue(after.status)) {
    const type = isOverdue(after.status) ? 'Warning' : 'Normal';
    await recordEvent(hub, after, { type, reason: condition.reason, message: condition.message });
  }
}
