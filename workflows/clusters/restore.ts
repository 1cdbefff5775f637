// Restores a cluster from a snapshot of its etcd. Only a person's request, once approved, leads here.
import type { Report } from '../../src/api/status.ts';
import type { DueWork } from '../../src/clusters/provisioned/due-work.ts';
import { formatList } from '../../src/common/text.ts';
import { causeOf, isStepFailure } from '../runtime/failures.ts';
import { START_OVER, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { cloudActivity, localActivity } from './activities.ts';
import { removeMachines } from './machine.ts';

type ClusterPass = Pass<'ProvisionedCluster'>;

/** About a minute and a half. Someone is waiting for the answer, and can ask again. */
const CHECK_ATTEMPTS = 8;

/** Undefined if the cluster is to be looked after as usual. Otherwise nothing is repaired or changed in this pass. */
export async function followRestore(
  pass: ClusterPass,
  { restore: { hasClosedRequest, hasOpenRequest, isRunning } = {}, earlierStall }: DueWork,
): Promise<Report | StartOver | undefined> {
  if (hasClosedRequest) {
    await localActivity('Close the request for a restore').closeRestoreRequest(pass.precondition);
    return START_OVER;
  }
  if (hasOpenRequest) return answerRequest(pass, Boolean(isRunning));
  if (!isRunning) return undefined;
  if (earlierStall) return earlierStall;
  await restore(pass);
  // The planner then joins the other masters, and replaces the workers that had to go.
  return START_OVER;
}

async function answerRequest(
  pass: ClusterPass,
  isRunning: boolean,
): Promise<Report | StartOver | undefined> {
  const { precondition } = pass;
  let request;
  try {
    await cloudActivity('Find the machines', CHECK_ATTEMPTS).recordMachines(precondition);
    request = await cloudActivity(
      'Verify the snapshot, and work out what a restore would lose',
      CHECK_ATTEMPTS,
    ).examineRestoreRequest(precondition);
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    await localActivity('Refuse the restore').refuseRestoreRequest(precondition, causeOf(error));
    return START_OVER;
  }
  if (request.isApproved) {
    await cloudActivity('Stop repair, and begin the restore').beginRestore(precondition);
    return START_OVER;
  }
  if (request.isReachable && !isRunning) return undefined;
  return {
    state: 'NotReady',
    reason: 'AwaitingApproval',
    message: `Waiting for an approver to let Slipway ${request.summary}; run "slipway approve provisionedcluster/${precondition.name} -n ${precondition.namespace}"`,
  };
}

async function restore(pass: ClusterPass): Promise<void> {
  const { precondition } = pass;
  const { snapshot, master, removals } =
    await cloudActivity('Plan the restore').planRestore(precondition);
  const progress = (doing: string): Promise<void> =>
    pass.progress('Restoring', `Restoring from snapshot ${snapshot}: ${doing}`);
  const remove = async (names: string[]): Promise<void> => {
    if (names.length === 0) return;
    await progress(`destroying ${formatList(names)}`);
    // Nothing is drained, because no API server knows the Pods that these machines run.
    await removeMachines(
      precondition,
      names.map((name) => ({ name })),
    );
  };

  await remove(removals);

  await progress(`starting master ${master} from it`);
  await cloudActivity("Find the API server's address").ensureEndpoint(precondition);
  await cloudActivity(`Launch ${master}`).launchMachine(precondition, master);
  await cloudActivity(`Send ${master} a link to the snapshot`).sendSnapshot(precondition, master);
  await cloudActivity(`Wait for ${master} to restore it`).awaitNode(precondition, master);
  await cloudActivity(`Put ${master} in service, with today's credentials`).adoptRestoredMaster(
    precondition,
  );

  await remove(
    await cloudActivity('Find the workers that the snapshot lacks').discardUnknownWorkers(
      precondition,
    ),
  );
  await progress('bringing the workers back');
  await cloudActivity('Delete the Nodes of machines that are gone').deleteStaleNodes(precondition);
  await cloudActivity('Wait for the workers to come back').awaitWorkers(precondition);
  await cloudActivity("Restart what caches, unless etcd's revision was raised").restartCaches(
    precondition,
  );
  await cloudActivity('Finish the restore').finishRestore(precondition);
}
