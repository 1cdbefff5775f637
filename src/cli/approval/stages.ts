import type { StageSpec } from '../../api/rollout.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode, retryOnConflict } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { currentRolloutOf, fetchStaged, type RolloutTarget } from '../delivery/rollout-target.ts';
import { describeTarget, type Target } from '../hub/targets.ts';

export interface StageChoice {
  stage?: string;
  revision?: number;
  generation?: number;
}

/** Returns what to tell the approver. */
export function approveStage(
  hub: KubeClient,
  target: RolloutTarget,
  choice: StageChoice,
): Promise<string> {
  const refuse = (why: string): Error => new Error(`${describeTarget(target)} ${why}`);
  let { revision, stage } = choice;
  return retryOnConflict(async () => {
    const object = await fetchStaged(hub, target);
    const { metadata, spec, status } = object;
    const rollout = currentRolloutOf(object, target);
    // Pinned on the first read, so that a retry never approves what nobody saw.
    revision ??= rollout.revision;
    stage ??= rollout.step === 'AwaitingApproval' ? rollout.stage : undefined;
    if (
      revision !== rollout.revision ||
      (choice.generation ?? metadata.generation) !== metadata.generation
    ) {
      throw refuse(
        `is at revision ${rollout.revision} and generation ${metadata.generation}; read it again before you decide`,
      );
    }
    if (rollout.phase !== 'Progressing') {
      throw refuse(`has nothing to approve: revision ${revision} is ${rollout.phase}`);
    }
    stage = gatedStage(spec.rollout?.stages, stage, refuse);
    const others =
      status?.approvals?.filter((each) => each.revision === revision && each.stage !== stage) ?? [];
    await writeApprovals(hub, target, object, [...others, { revision, stage }]);
    return `approved: revision ${revision} may enter stage ${stage}`;
  });
}

export function gatedStage(
  stages: StageSpec[] | undefined,
  stage: string | undefined,
  refuse: (why: string) => Error,
): string {
  const gated = (stages ?? []).flatMap(({ name, requireApproval }) =>
    requireApproval ? [name] : [],
  );
  if (gated.length === 0) throw refuse('has no stage that requires approval');
  if (stage !== undefined && gated.includes(stage)) return stage;
  throw refuse(
    `${stage ? `has no stage ${stage} that requires approval` : 'waits for no approval now'}; give --stage ${gated.join(' or ')}`,
  );
}

export async function writeApprovals(
  hub: KubeClient,
  target: Target,
  { metadata }: KubeObject,
  approvals: object[],
): Promise<void> {
  const patch = { metadata: { resourceVersion: metadata.resourceVersion }, status: { approvals } };
  await hub.patch(target.kind, target.key, patch, 'status').catch((error: unknown) => {
    throw hasCode(error, 403)
      ? new Error(
          `${describeTarget(target)} cannot be approved by you; that takes the role slipway-release-approver`,
        )
      : error;
  });
}
