// Which masters the API server's load balancer sends connections to.
import { findTargetGroups } from './balancer.ts';
import { requireVisible, waitForAws } from './calls.ts';
import type { AwsSession } from './session.ts';

const TARGET_CHANGE_MS = 10 * 60_000;
/** The states in which a target gets connections, or is about to. */
const IN_USE = new Set(['initial', 'healthy', 'draining']);

/** The state of each target, by its instance's id. */
async function fetchStates(aws: AwsSession): Promise<Map<string | undefined, string>> {
  const [group] = await findTargetGroups(aws);
  if (!group) return new Map();
  const { TargetHealthDescriptions = [] } = await aws.elb.describeTargetHealth({
    TargetGroupArn: group.TargetGroupArn,
  });
  return new Map(
    TargetHealthDescriptions.map(({ Target, TargetHealth }) => [
      Target?.Id,
      TargetHealth?.State ?? 'unavailable',
    ]),
  );
}

async function changeOf(aws: AwsSession, Id: string) {
  const [group] = await findTargetGroups(aws);
  const TargetGroupArn = requireVisible(group?.TargetGroupArn, 'the target group');
  return { TargetGroupArn, Targets: [{ Id }] };
}

export async function addTarget(aws: AwsSession, id: string): Promise<void> {
  await aws.elb.registerTargets(await changeOf(aws, id));
}

/** Does not wait for the target's connections to end. */
export async function removeTarget(aws: AwsSession, id: string): Promise<void> {
  const state = (await fetchStates(aws)).get(id);
  if (state && !state.endsWith('draining')) {
    await aws.elb.deregisterTargets(await changeOf(aws, id));
  }
}

/** A target that fails its health checks gets no connections, so a repair does not wait for it. */
export async function drainTarget(aws: AwsSession, id: string): Promise<void> {
  const isOutOfUse = async (): Promise<boolean> =>
    !IN_USE.has((await fetchStates(aws)).get(id) ?? 'unused');
  if (await isOutOfUse()) return;
  // A new master's Pods are ready some time before the balancer has found it healthy.
  await waitForAws(
    aws,
    'the load balancer to find another master healthy',
    async () =>
      [...(await fetchStates(aws))].some(([other, state]) => other !== id && state === 'healthy'),
    TARGET_CHANGE_MS,
  );
  await removeTarget(aws, id);
  await waitForAws(aws, `the load balancer to let go of ${id}`, isOutOfUse, TARGET_CHANGE_MS);
}
