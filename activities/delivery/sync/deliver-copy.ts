// Brings one member's copy into line, and says how it then stands.
import { isDeepStrictEqual } from 'node:util';
import { annotations, labels } from '../../../src/api/names.ts';
import { timestamp } from '../../../src/api/status.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { asRecord, valueAt, type JsonObject } from '../../../src/common/json.ts';
import { formatList } from '../../../src/common/text.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { countersIn } from '../../../src/delivery/content/workload.ts';
import {
  appliedFieldsOf,
  fingerprintOf,
  observedDigest,
  withoutBookkeeping,
  withoutPayload,
  type WatchLevel,
} from '../../../src/delivery/health/fingerprint.ts';
import {
  checkHealth,
  HEALTHY,
  worstOf,
  type HealthCheck,
} from '../../../src/delivery/health/health.ts';
import {
  runOutcomeOf,
  runsIn,
  runsOnce,
  storedRuns,
  type RunOutcome,
  type Runs,
} from '../../../src/delivery/health/runs.ts';
import type { Assignment } from '../../../src/delivery/intent/intent.ts';
import { runningIn } from '../../../src/delivery/placement/moves.ts';
import { stampOn } from '../../../src/delivery/sync/known-content.ts';
import { DELIVERED, type SyncResult } from '../../../src/delivery/sync/sync-result.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import {
  applyOwned,
  findOwned,
  isOverwriting,
  previewOwned,
  reclaimOwned,
} from '../objects/apply.ts';
import { NewerContent } from '../objects/errors.ts';
import { hasRunFinalizer, removeRunFinalizer, withRunFinalizer } from '../objects/run-finalizer.ts';
import { Pruner, type Removal } from './pruner.ts';
import { fetchServedObjects, type CopyScope, type DeliveryScope } from './scope.ts';

/** One object, after it was seen to. */
export interface ObjectResult {
  object: Manifest;
  live?: KubeObject;
  diagnosis: HealthCheck;
  drift?: 'repaired' | 'reported';
  end?: RunOutcome;
}

const MAX_WORKLOAD_STATUS_LENGTH = 64_000;
const ENDS = ['Succeeded', 'Failed'] as const;
const FAILED: HealthCheck = {
  health: 'Degraded',
  why: 'failed; "slipway retry" runs it again once it is deleted',
};
const MISSING: HealthCheck = { health: 'Missing', why: 'is missing' };

/** A change of spec or a retry counts as new too, so that it overwrites drift that was only reported. */
export const appliedDigest = ({ metadata }: Deliverable, { objects }: Assignment): string =>
  digest([
    metadata.uid,
    metadata.generation,
    metadata.annotations?.[annotations.retry],
    objects,
  ]).slice(0, 12);

/** A failure is remembered only until the next retry. */
export const runKeyOf = (
  { metadata }: Deliverable,
  object: Manifest,
  end: RunOutcome = 'Succeeded',
): string =>
  digest([object, end === 'Failed' && (metadata.annotations?.[annotations.retry] ?? '')]).slice(
    0,
    12,
  );

export const nameOf = ({ object, live }: ObjectResult): string =>
  describeRef({ kind: object.kind, ...(live ?? object).metadata });

/** What has been done on one cluster so far. It grows as the work goes, and so outlasts a failure. */
export interface SyncLog {
  objects: ObjectResult[];
  removals: Removal[];
}

export async function deliverCopy(
  job: DeliveryScope,
  visit: CopyScope,
  assignment: Assignment,
  { objects: findings, removals }: SyncLog,
): Promise<SyncResult> {
  const applied = appliedDigest(job.object, assignment);
  const isRepeat = assignment.copy.applied === applied;
  const runs = runsIn(assignment.copy.runs);
  async function seeTo(object: Manifest): Promise<ObjectResult> {
    if (!runsOnce(object)) return keep(object);
    const end = ENDS.find((each) => runs.get(runKeyOf(job.object, object, each)) === each);
    const run = runKeyOf(job.object, object);
    return (
      (await lookAtRun(visit, object, run, end)) ?? {
        ...(await keep(withRunFinalizer(object, run))),
        object,
      }
    );
  }
  const keep = (object: Manifest): Promise<ObjectResult> =>
    isRepeat && job.object.spec.driftPolicy === 'Report'
      ? retryOnConflict(() => reportDrift(visit, object))
      : write(visit, object, isRepeat);
  const objects = await fetchServedObjects(visit, assignment.objects);
  try {
    for (const object of objects) findings.push(await seeTo(object));
  } catch (error) {
    if (!(error instanceof NewerContent)) throw error;
    throw new NewerContent(await newerAmong(job, visit, objects), error.changedAt);
  }
  const uids = new Set(findings.map(({ live }) => live?.metadata.uid));
  await new Pruner(job, visit, objects.map(refOf), uids).run(removals);
  return verdictOn(job.object, assignment, applied, findings);
}

/** Every object whose copy is newer than the hub knows, so that one message names them all. */
async function newerAmong(
  job: DeliveryScope,
  { member, owner }: CopyScope,
  objects: Manifest[],
): Promise<string[]> {
  const newer: string[] = [];
  for (const object of objects) {
    const live = (await findOwned(member, owner, refOf(object)))?.live;
    const stamp = live && stampOn(live);
    const written = runsOnce(object)
      ? withRunFinalizer(object, runKeyOf(job.object, object))
      : object;
    if (stamp && isOverwriting(owner, written, stamp)) {
      newer.push(describeRef({ kind: object.kind, ...live.metadata }));
    }
  }
  return newer;
}

export const runsAfter = (deliverable: Deliverable, findings: readonly ObjectResult[]): Runs =>
  new Map(
    findings.flatMap(({ object, end }) =>
      end ? [[runKeyOf(deliverable, object, end), end] as const] : [],
    ),
  );

async function write(
  { member, owner }: CopyScope,
  object: Manifest,
  isRepair: boolean,
): Promise<ObjectResult> {
  const { live, hasChanged } = await applyOwned(member, owner, object, { isRepair });
  return { ...judged(object, live), drift: isRepair && hasChanged ? 'repaired' : undefined };
}

function judged(object: Manifest, live: KubeObject): ObjectResult {
  const diagnosis = checkHealth(object, live);
  return {
    object,
    live,
    diagnosis,
    end: runsOnce(object) ? runOutcomeOf(object.kind, live, diagnosis) : undefined,
  };
}

/** A Job or Pod that has ended is never written again. Undefined for one that has yet to. */
const lookAtRun = (
  { member, owner }: CopyScope,
  object: Manifest,
  run: string,
  recorded?: RunOutcome,
): Promise<ObjectResult | undefined> =>
  retryOnConflict(async () => {
    const found = await findOwned(member, owner, refOf(object), withoutPayload);
    const release = async () => found && removeRunFinalizer(member, found.resource, found.live);
    if (recorded) {
      const live = await release();
      const diagnosis = live && checkHealth(object, live);
      return {
        object,
        live,
        end: recorded,
        diagnosis:
          recorded === 'Succeeded'
            ? HEALTHY
            : diagnosis?.health === 'Degraded'
              ? diagnosis
              : FAILED,
      };
    }
    if (!found?.live.metadata.deletionTimestamp) return undefined;
    const { live } = found;
    const finding = judged(object, {
      ...live,
      metadata: { ...live.metadata, deletionTimestamp: undefined },
    });
    if (finding.end && hasRunFinalizer(live, run)) return { ...finding, live };
    await release();
    return undefined;
  });

/** Changes no value. It writes only to take back the fields of an edit that was undone. */
async function reportDrift(visit: CopyScope, object: Manifest): Promise<ObjectResult> {
  const preview = await previewOwned(visit.member, visit.owner, object).catch((error: unknown) => {
    // It was accepted before, so it is the edit that makes it unacceptable now.
    if (!(error instanceof Stalled) || error.reason !== 'ResourceRefused') throw error;
  });
  if (
    preview?.live &&
    isDeepStrictEqual(withoutBookkeeping(preview.live), withoutBookkeeping(preview.next))
  ) {
    const { live, next } = preview;
    const isWhole = isDeepStrictEqual(appliedFieldsOf(live), appliedFieldsOf(next));
    return judged(
      object,
      isWhole ? live : await reclaimOwned(visit.member, visit.owner, object, live),
    );
  }
  const live = preview
    ? preview.live
    : (await findOwned(visit.member, visit.owner, refOf(object), withoutPayload))?.live;
  return { ...(live ? judged(object, live) : { object, diagnosis: MISSING }), drift: 'reported' };
}

function verdictOn(
  deliverable: Deliverable,
  { copy }: Assignment,
  applied: string,
  findings: ObjectResult[],
): SyncResult {
  const attention = attentionFor(deliverable);
  const drifted = findings.filter(({ drift }) => drift === 'reported');
  // A trait's budget may ask for more pods than one cluster's share has.
  const counted = isApplication(deliverable) ? findings.slice(0, 1) : findings;
  const { health, why } = worstOf(
    counted.map((finding) => ({
      ...finding.diagnosis,
      why: `${nameOf(finding)} ${finding.diagnosis.why}`,
    })),
  );
  const isUnhealthy = attention !== 'fields' && health !== 'Healthy';
  // The monitor sees only what has the label. An ended run that is still held is left out on purpose,
  // so that the monitor asks for the look that releases it once its end is on record.
  const sights = findings.flatMap(({ object, live, end }) =>
    live?.metadata.labels?.[labels.owner] && !(end && hasRunFinalizer(live))
      ? [fingerprintOf(object, live)]
      : [],
  );
  const record = {
    copy: {
      ...copy,
      applied,
      isVerified: true,
      health: attention === 'fields' ? undefined : health,
      unhealthySince: isUnhealthy
        ? (copy.applied === applied && copy.unhealthySince) || timestamp(new Date())
        : undefined,
      // Whoever undoes an edit does not give the field back, so only the version shows that.
      observed: observedDigest(drifted.length > 0 ? 'version' : attention, sights),
      runs: storedRuns(runsAfter(deliverable, findings), runsIn(copy.runs)),
    },
    workloadStatus: workloadStatusOf(findings[0]?.live, attention),
  };
  if (drifted.length > 0) {
    const message = `${formatList(drifted.map(nameOf))} was changed or deleted there, and spec.driftPolicy is Report; "slipway diff" shows how, and "slipway retry" puts it back`;
    return { outcome: 'Drifted', reason: 'Drifted', message, ...record };
  }
  return isUnhealthy
    ? { outcome: 'Unhealthy', reason: health, message: why, ...record }
    : { ...DELIVERED, ...record };
}

function attentionFor(object: Deliverable): WatchLevel {
  if (!isApplication(object)) return object.spec.rollout ? 'health' : 'fields';
  return runningIn(object.status?.placement).size > 1 ? 'counters' : 'status';
}

function workloadStatusOf(
  workload: KubeObject | undefined,
  attention: WatchLevel,
): JsonObject | undefined {
  if (!workload || (attention !== 'status' && attention !== 'counters')) return undefined;
  const status = asRecord(valueAt(workload, 'status'));
  return attention === 'status' && JSON.stringify(status).length <= MAX_WORKLOAD_STATUS_LENGTH
    ? status
    : countersIn(status);
}
