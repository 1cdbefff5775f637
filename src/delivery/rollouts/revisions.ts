// The record of a rollout on the hub: which revision is wanted, which was good, and which are kept.
import type { Copy } from '../../api/delivery.ts';
import type { Progress, Revision, RolloutStatus } from '../../api/rollout.ts';
import { Superseded } from '../../common/failures.ts';
import { type Requests } from '../../runtime/stages/controls.ts';

export interface RolloutRequest extends Requests {
  /** Of the content in the spec. */
  digest: string;
  now: string;
}

/** A change of progress, which holds only if the record is still at serial `after`. */
export interface ProgressUpdate {
  after: number;
  serial: number;
  progress: Progress;
}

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

export const currentDigestOf = ({ history, revision }: RolloutStatus): string =>
  history.find((entry) => entry.revision === revision)?.digest ?? '';

/** The record once it has taken in a new spec, a retry or an undo. The same object if there is none. */
export function applyRequest(
  stored: RolloutStatus | undefined,
  arrival: RolloutRequest,
): RolloutStatus {
  const { digest, now, retry, undo } = arrival;
  const known = stored?.history.find((entry) => entry.digest === digest);
  const isRetry = stored !== undefined && retry !== undefined && retry !== stored.handledRetry;
  const isUndo = undo !== undefined && undo.request !== stored?.handledUndo;
  const isCurrent = stored !== undefined && known?.revision === stored.revision;
  if (isCurrent && !isRetry && !isUndo) return stored;

  const revision =
    known?.revision ?? Math.max(0, ...(stored?.history ?? []).map((entry) => entry.revision)) + 1;
  const earlier = (stored?.history ?? []).map((entry): Revision =>
    entry.outcome === 'Rolling' && entry !== known
      ? { ...entry, outcome: 'Superseded', time: now }
      : entry,
  );
  const history: Revision[] = known
    ? earlier
    : [...earlier, { revision, digest, outcome: 'Rolling', time: now }];
  const { stableRevision, serial = 0 } = stored ?? {};
  const record = {
    revision,
    stableRevision,
    history,
    passed: [],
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
      cause,
      history: withOutcome(history, revision, 'Undone', now, cause),
    };
  }
  const hasFailed = known?.outcome === 'Failed' || known?.outcome === 'Undone';
  if (isCurrent && !(hasFailed && isRetry)) return { ...stored, ...record, passed: stored.passed };
  // Git applies a bad revision again and again, and that must not try it again.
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
  { after, serial, progress }: ProgressUpdate,
  now: string,
): RolloutStatus {
  // A run that was reset remembers a rollout that has moved on since.
  if (stored?.serial !== after) throw new Superseded();
  const { revision, stableRevision, history, handledRetry, handledUndo } = stored;
  const record = {
    revision,
    stableRevision,
    history,
    handledRetry,
    handledUndo,
    ...progress,
    serial,
  };
  if (stored.phase !== 'Progressing' || progress.phase === 'Progressing') return record;
  return progress.phase === 'Complete'
    ? { ...record, stableRevision: revision, history: withOutcome(history, revision, 'Good', now) }
    : { ...record, history: withOutcome(history, revision, 'Failed', now, progress.cause) };
}

/** The revision that a cluster is to hold. Undefined until the first one reaches its stage. */
export function revisionFor(
  copy: Copy | undefined,
  { phase, revision, stableRevision }: RolloutStatus,
): number | undefined {
  if (phase === 'Complete') return revision;
  if (phase === 'RollingBack' || phase === 'RolledBack') return stableRevision;
  return copy?.revision ?? stableRevision;
}

/** The newest `limit`, and any that is in use. */
export function revisionsToKeep(
  { history, revision, stableRevision }: RolloutStatus,
  copies: readonly Copy[],
  limit: number,
): Revision[] {
  const inUse = new Set([revision, stableRevision, ...copies.map((copy) => copy.revision)]);
  return history.filter(
    (entry, index) => index >= history.length - limit || inUse.has(entry.revision),
  );
}

/** Where an undo goes unless it is told: the last good revision, or if that is in force, the one before. */
export function undoTarget({ phase, stableRevision, history }: RolloutStatus): number | undefined {
  if (phase === 'Progressing' || phase === 'Failed') return stableRevision;
  return history
    .filter(({ revision, outcome }) => outcome === 'Good' && revision !== stableRevision)
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
    .at(-1)?.revision;
}
