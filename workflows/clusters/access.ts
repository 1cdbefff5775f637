import { sleep } from '@temporalio/workflow';
import type { AccessTask } from '../../temporal/access-tasks.ts';
import { cloudActivity, localActivity } from './activities.ts';

/** How long the command that asked has to fetch its answer. */
const ANSWER_LIFETIME = '1m';

/** If this gives up, the cluster's own workflow completes the rotation at its next pass. */
export async function rotateCredentials(task: AccessTask): Promise<void> {
  await cloudActivity('Issue new credentials, and revoke the old ones').rotateCredentials(task);
}

/** Answers one `slipway kubeconfig`. The command removes its own request, unless it is killed first. */
export async function sendKubeconfig(task: AccessTask): Promise<void> {
  try {
    await localActivity("Seal the owner's kubeconfig to the request's key").answerRequest(task);
    await sleep(ANSWER_LIFETIME, { summary: 'Wait for the answer to be fetched' });
  } finally {
    await localActivity('Remove the request').removeRequest(task);
  }
}
