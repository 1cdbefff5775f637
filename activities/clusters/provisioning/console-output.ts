import { log } from '@temporalio/activity';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { consoleOutputSecretOf } from '../../../src/clusters/provisioned/console-output.ts';
import { messageOf } from '../../../src/common/failures.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import type { ClusterScope } from './cluster-scope.ts';

/**
 * Saves a failed machine's console output before the machine is destroyed, and says whether there was
 * any. It never fails, so that it neither hides the machine's own failure nor holds up a repair.
 */
export async function keepConsoleOutput(
  { hub, cluster, provider }: ClusterScope,
  machine: Machine,
): Promise<boolean> {
  try {
    const output = await provider.fetchConsoleOutput?.(machine);
    if (!output) return false;
    const kept = { machine: machine.name, time: timestamp(new Date()), output };
    await hub.apply(secrets, consoleOutputSecretOf(cluster, kept));
    return true;
  } catch (error) {
    log.warn('the console output was not kept', { machine: machine.name, error: messageOf(error) });
    return false;
  }
}
