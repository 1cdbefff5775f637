import { annotations } from '../../api/names.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import { formatList } from '../../common/text.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { undoTarget } from '../../delivery/rollouts/revisions.ts';
import { skipOf, skipsFor } from '../../delivery/rollouts/skips.ts';
import { copiesIn } from '../../delivery/sync/copies.ts';
import { retryOnConflict } from '../../kube/errors.ts';
import { controlsOf, soakOf, undoRequest } from '../../runtime/stages/controls.ts';
import type { HubOptions } from '../hub/connection.ts';
import { describeTarget } from '../hub/targets.ts';
import { say } from '../terminal/output.ts';
import {
  currentRolloutOf,
  fetchStaged,
  openRollout,
  type RolloutTarget,
} from './rollout-target.ts';

interface Request {
  annotations: Record<string, string | null>;
  outcome: string;
}

/** The write holds only for the version that the request was made from. */
const steer =
  <Options>(requestOn: (object: Deliverable, target: RolloutTarget, options: Options) => Request) =>
  async (text: string, options: HubOptions & Options): Promise<void> => {
    const { hub, target } = openRollout(text, options);
    await retryOnConflict(async () => {
      const object = await fetchStaged(hub, target);
      const { outcome, ...request } = requestOn(object, target, options);
      await hub.patch(target.kind, target.key, {
        metadata: { resourceVersion: object.metadata.resourceVersion, ...request },
      });
      say(`${describeTarget(target)} ${outcome}`);
    });
  };

const now = (): string => new Date().toISOString();

const restarting = (rollout: RolloutStatus | undefined): Request['annotations'] =>
  rollout?.phase === 'Failed' ? { [annotations.retry]: now() } : {};

export const pause = steer(({ status }) => ({
  annotations: { [annotations.rolloutPaused]: 'true' },
  outcome:
    status?.rollout?.phase === 'Progressing'
      ? `will take revision ${status.rollout.revision} no further`
      : 'will not start its next revision',
}));

export const resume = steer(({ metadata, status }) => {
  const { rollout } = status ?? {};
  const isHeld = controlsOf(metadata).isPaused || rollout?.phase === 'Failed';
  const hint =
    rollout?.phase === 'RolledBack'
      ? `; "slipway retry" tries revision ${rollout.revision} again`
      : '';
  return {
    annotations: { [annotations.rolloutPaused]: null, ...restarting(rollout) },
    outcome: (isHeld ? 'resumes its rollout' : 'was not paused') + hint,
  };
});

export const undo = steer<{ toRevision?: number }>((object, target, { toRevision }) => {
  const rollout = currentRolloutOf(object, target);
  const { revision, history } = rollout;
  const to = toRevision ?? undoTarget(rollout);
  const good = history
    .filter((entry) => entry.outcome === 'Good' && entry.revision !== revision)
    .map((entry) => entry.revision);
  if (to === undefined || !good.includes(to)) {
    const choice =
      good.length > 0 ? `give --to-revision ${good.join(' or ')}` : 'change the spec instead';
    const fault =
      to === revision
        ? `has revision ${to} in its spec, which "slipway retry" rolls out again`
        : `keeps no ${to ? `good revision ${to}` : 'earlier good revision'}`;
    throw new Error(`${describeTarget(target)} ${fault}; ${choice}`);
  }
  return {
    annotations: { [annotations.undo]: undoRequest(revision, to, now()) },
    outcome: `returns to revision ${to}. Its spec still holds revision ${revision}, which stays undone until you change the spec or run "slipway retry"`,
  };
});

export const skip = steer<{ cluster?: string[] }>((object, target, { cluster: named }) => {
  const rollout = currentRolloutOf(object, target);
  const { revision, phase, stage = '', step, waitingFor = [] } = rollout;
  const refuse = (why: string): Error => new Error(`${describeTarget(target)} ${why}`);
  if (phase !== 'Progressing' && phase !== 'Failed') {
    throw refuse(`has nothing to skip: revision ${revision} is ${phase}`);
  }
  const copies = copiesIn(object.status?.copies);
  const stranger = named?.find((name) => !copies.has(name));
  if (stranger) throw refuse(`has no target ${stranger}; "slipway rollout status" lists them`);
  if (!named && step === 'AwaitingApproval') {
    throw refuse('waits for an approval, which cannot be skipped; use "slipway approve"');
  }

  const skipsSoak = !named && step === 'Soaking';
  const added = skipsSoak ? [soakOf(stage)] : (named ?? waitingFor);
  if (added.length === 0) throw refuse('waits for no cluster; name one with --cluster');
  const skips = new Set([...skipsFor(rollout, controlsOf(object.metadata)), ...added]);
  return {
    annotations: {
      [annotations.skip]: [...skips].map((what) => skipOf(rollout, what)).join(),
      ...restarting(rollout),
    },
    outcome: `takes revision ${revision} on without ${skipsSoak ? `the soak of stage ${stage}` : `waiting for ${formatList(added)}`}`,
  };
});
