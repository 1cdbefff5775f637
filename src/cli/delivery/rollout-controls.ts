import { annotations } from '../../api/names.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { undoTarget } from '../../delivery/rollouts/revisions.ts';
import { skipOf, skipsFor } from '../../delivery/rollouts/skips.ts';
import { copiesIn } from '../../delivery/sync/copies.ts';
import { retryOnConflict } from '../../kube/errors.ts';
import { controlsOf, undoRequest } from '../../runtime/stages/controls.ts';
import { newRequest } from '../controls/annotate.ts';
import { chooseSkips } from '../controls/skips.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget, targetError, type Target } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';
import { currentRolloutOf, fetchWithRollout, openRollout } from './rollout-target.ts';

interface ControlPatch {
  annotations: Record<string, string | null>;
  /** What to tell the user, after the object's name. */
  outcome: string;
}

export const pause = (text: string, options: HubOptions): Promise<void> =>
  applyControl(text, options, planPause);

export const resume = (text: string, options: HubOptions): Promise<void> =>
  applyControl(text, options, planResume);

export const undo = (text: string, options: HubOptions & { toRevision?: number }): Promise<void> =>
  applyControl(text, options, (object, target) => planUndo(object, target, options.toRevision));

export const skip = (text: string, options: HubOptions & { cluster?: string[] }): Promise<void> =>
  applyControl(text, options, (object, target) => planSkip(object, target, options.cluster));

/** Plans again if the object changes between the read and the write. */
async function applyControl(
  text: string,
  options: HubOptions,
  plan: (object: Deliverable, target: Target) => ControlPatch,
): Promise<void> {
  const { hub, target } = openRollout(text, options);
  await retryOnConflict(async () => {
    const object = await fetchWithRollout(hub, target);
    const patch = plan(object, target);
    await hub.patch(target.kind, target.key, {
      metadata: {
        resourceVersion: object.metadata.resourceVersion,
        annotations: patch.annotations,
      },
    });
    print(`${describeTarget(target)} ${patch.outcome}`);
  });
}

const retryIfFailed = (rollout: RolloutStatus | undefined): ControlPatch['annotations'] =>
  rollout?.phase === 'Failed' ? { [annotations.retry]: newRequest() } : {};

function planPause({ status }: Deliverable): ControlPatch {
  return {
    annotations: { [annotations.rolloutPaused]: 'true' },
    outcome:
      status?.rollout?.phase === 'Progressing'
        ? `will not send revision ${status.rollout.revision} to any more clusters`
        : 'will not start its next revision',
  };
}

export function planResume({ metadata, status }: Deliverable): ControlPatch {
  const rollout = status?.rollout;
  const wasStopped = controlsOf(metadata).isPaused || rollout?.phase === 'Failed';
  let outcome = wasStopped ? 'resumes its rollout' : 'was not paused';
  if (rollout?.phase === 'RolledBack') {
    outcome += `; to try revision ${rollout.revision} again, run "slipway retry"`;
  }
  return { annotations: { [annotations.rolloutPaused]: null, ...retryIfFailed(rollout) }, outcome };
}

export function planUndo(object: Deliverable, target: Target, toRevision?: number): ControlPatch {
  const rollout = currentRolloutOf(object, target);
  const { revision, history } = rollout;
  const to = toRevision ?? undoTarget(rollout);
  const good = history
    .filter((entry) => entry.outcome === 'Good' && entry.revision !== revision)
    .map((entry) => entry.revision);
  const hint =
    good.length > 0 ? `give --to-revision ${good.join(' or ')}` : 'change the spec instead';
  if (to === undefined) throw targetError(target, `keeps no earlier good revision; ${hint}`);
  if (to === revision) {
    throw targetError(
      target,
      `has revision ${to} in its spec; run "slipway retry" to roll that out again, or ${hint}`,
    );
  }
  if (!good.includes(to)) throw targetError(target, `keeps no good revision ${to}; ${hint}`);
  return {
    annotations: { [annotations.undo]: undoRequest(revision, to, newRequest()) },
    outcome: `returns to revision ${to}. Its spec is still revision ${revision}, which is not rolled out again until you change the spec or run "slipway retry"`,
  };
}

export function planSkip(object: Deliverable, target: Target, named?: string[]): ControlPatch {
  const rollout = currentRolloutOf(object, target);
  const { revision, phase } = rollout;
  if (phase !== 'Progressing' && phase !== 'Failed') {
    throw targetError(target, `has nothing to skip: revision ${revision} is ${phase}`);
  }
  const copies = copiesIn(object.status?.copies);
  const unknown = named?.find((name) => !copies.has(name));
  if (unknown) {
    throw targetError(
      target,
      `does not deliver to ${unknown}; "slipway rollout status" lists its clusters`,
    );
  }
  const { skips, description } = chooseSkips(target, rollout, named);
  const all = new Set([...skipsFor(rollout, controlsOf(object.metadata)), ...skips]);
  return {
    annotations: {
      [annotations.skip]: [...all].map((skipped) => skipOf(rollout, skipped)).join(),
      ...retryIfFailed(rollout),
    },
    outcome: `continues revision ${revision} without ${description}`,
  };
}
