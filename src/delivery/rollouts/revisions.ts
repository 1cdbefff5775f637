// `status.rollout`: which revision is wanted, which was the last good one, and which are kept.
import type { Copy } from '../../api/delivery.ts';
import type { LateGroup, Progress, Revision, RolloutStatus } from '../../api/rollout.ts';
import { Superseded } from '../../common/failures.ts';
import type { RolloutControls } from '../../runtime/stages/controls.ts';
import { lateAfterRetry, lateGroupOf } from './late-clusters.ts';

/** What the user asks for now: the content of the spec, and perhaps a retry or an undo. */
export interface RolloutRequest extends Pick<RolloutControls, 'retry' | 'undo'> {
  /** Of the content in the spec. */
  digest: string;
  now: string;
  /** A random value, for a record that has no salt yet. */
  salt: string;
}

/** New progress from the workflow. It is accepted only if the stored serial is still `after`. */
export interface ProgressUpdate {
  after: number;
  serial: number;
  progress: Progress;
  late?: LateGroup[];
}

export const digestOfRevision = (
  rollout: RolloutStatus | undefined,
  revision: number | undefined,
): string | undefined => rollout?.history.find((entry) => entry.revision === revision)?.digest;

/** The digest of the wanted revision's content. */
export const currentDigestOf = (rollout: RolloutStatus): string | undefined =>
  digestOfRevision(rollout, rollout.revision);

/** The record after a new spec, a retry or an undo. If the request has none of these, `stored` itself. */
export function applyRequest(
  stored: RolloutStatus | undefined,
  request: RolloutRequest,
): RolloutStatus {
  const { digest, now, retry, undo } = request;
  const known = stored?.history.find((entry) => entry.digest === digest);
  const isRetry = stored !== undefined && retry !== undefined && retry !== stored.handledRetry;
  const isUndo = undo !== undefined && undo.request !== stored?.handledUndo;
  const isCurrent = stored !== undefined && known?.revision === stored.revision;
  if (isCurrent && !isRetry && !isUndo) return stored;

  const { stableRevision, serial = 0, history: storedHistory = [] } = stored ?? {};
  const revision = known?.revision ?? nextRevisionAfter(storedHistory);
  const history = storedHistory.map((entry): Revision =>
    entry.outcome === 'Rolling' && entry !== known
      ? { ...entry, outcome: 'Superseded', time: now }
      : entry,
  );
  if (!known) history.push({ revision, digest, outcome: 'Rolling', time: now });
  const record = {
    revision,
    stableRevision,
    history,
    passed: [],
    late: isRetry ? lateAfterRetry(stored.late) : stored?.late,
    // It changes the manifests of workloads, so a record gets one only when the user asks for something.
    salt: stored?.salt ?? request.salt,
    serial: serial + 1,
    handledRetry: retry,
    handledUndo: undo?.request,
  };

  const canUndo = history.some((entry) => entry.revision === undo?.to && entry.outcome === 'Good');
  if (isUndo && isCurrent && undo.from === revision && undo.to !== revision && canUndo) {
    const cause = known?.cause ?? 'it was undone by hand';
    return {
      ...record,
      phase: 'RollingBack',
      stableRevision: undo.to,
      late: undo.to === stableRevision ? record.late : undefined,
      cause,
      history: withOutcome(history, revision, 'Undone', now, cause),
    };
  }
  const hasFailed = known?.outcome === 'Failed' || known?.outcome === 'Undone';
  // The retry or the undo changes nothing, and is only marked as handled.
  if (isCurrent && !(hasFailed && isRetry)) return { ...stored, ...record, passed: stored.passed };
  // A GitOps tool applies a bad revision again and again. That must not roll it out again.
  if (hasFailed && !isRetry) {
    return { ...record, phase: stableRevision ? 'RollingBack' : 'Failed', cause: known.cause };
  }
  if (revision === stableRevision) return { ...record, phase: 'Complete' };
  return {
    ...record,
    phase: 'Progressing',
    passed: isCurrent && stored.phase === 'Failed' ? stored.passed : [],
    history: withOutcome(history, revision, 'Rolling', now),
  };
}

export function applyProgress(
  stored: RolloutStatus | undefined,
  { after, serial, progress, late }: ProgressUpdate,
  now: string,
): RolloutStatus {
  // A run that was reset remembers an earlier state of the rollout.
  if (stored?.serial !== after) throw new Superseded();
  const { revision, stableRevision, history, salt, handledRetry, handledUndo } = stored;
  const record = {
    revision,
    stableRevision,
    history,
    handledRetry,
    handledUndo,
    ...progress,
    late,
    salt,
    serial,
  };
  const hasJustEnded = stored.phase === 'Progressing' && progress.phase !== 'Progressing';
  if (!hasJustEnded) return record;
  return progress.phase === 'Complete'
    ? { ...record, stableRevision: revision, history: withOutcome(history, revision, 'Good', now) }
    : { ...record, history: withOutcome(history, revision, 'Failed', now, progress.cause) };
}

/** The revision that a cluster is to hold. Undefined until the first revision reaches its stage. */
export function revisionFor(
  cluster: string,
  copy: Copy | undefined,
  { phase, revision, stableRevision, late }: RolloutStatus,
): number | undefined {
  if (phase === 'Progressing' || phase === 'Failed') return copy?.revision ?? stableRevision;
  const good = phase === 'Complete' ? revision : stableRevision;
  return lateGroupOf(late, cluster)?.rolledBackTo ?? good;
}

/** Whether the revision that a cluster is to hold replaces one that failed or was undone. */
export const isRolledBack = (cluster: string, rollout: RolloutStatus | undefined): boolean =>
  rollout?.phase === 'RollingBack' ||
  rollout?.phase === 'RolledBack' ||
  lateGroupOf(rollout?.late, cluster)?.rolledBackTo !== undefined;

/**
 * Whether a cluster that goes from one revision to another goes back. During a rollback, one that
 * had fallen behind still goes forward. An edit back to earlier content has that content's number.
 */
export function goesBack(
  { from, to }: { from?: number; to?: number },
  rollout: RolloutStatus | undefined,
): boolean {
  if (from === undefined || to === undefined) return true;
  const { outcome = 'Good' } = rollout?.history.find(({ revision }) => revision === from) ?? {};
  return from > to || (from < to && outcome !== 'Good');
}

/** The newest `limit` revisions, and any older one that is in use. */
export function revisionsToKeep(
  { history, revision, stableRevision, late = [] }: RolloutStatus,
  copies: readonly Copy[],
  limit: number,
): Revision[] {
  const inUse = new Set([
    revision,
    stableRevision,
    ...copies.map((copy) => copy.revision),
    ...late.flatMap((group) => [group.previousRevision, group.rolledBackTo]),
  ]);
  return history.filter(
    (entry, index) => index >= history.length - limit || inUse.has(entry.revision),
  );
}

/** The default revision for an undo: the last good one, or the good one before it if the clusters already hold that. */
export function undoTarget({ phase, stableRevision, history }: RolloutStatus): number | undefined {
  if (phase === 'Progressing' || phase === 'Failed') return stableRevision;
  return history
    .filter(({ revision, outcome }) => outcome === 'Good' && revision !== stableRevision)
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .at(-1)?.revision;
}

const nextRevisionAfter = (history: readonly Revision[]): number =>
  Math.max(0, ...history.map(({ revision }) => revision)) + 1;

const withOutcome = (
  history: Revision[],
  revision: number,
  outcome: Revision['outcome'],
  time: string,
  cause?: string,
): Revision[] =>
  history.map((entry) =>
    entry.revision === revision ? { revision, digest: entry.digest, outcome, time, cause } : entry,
  );
