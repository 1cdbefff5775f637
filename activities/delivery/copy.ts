// Brings one member's copy into line, and says how it then stands.
import { isDeepStrictEqual } from 'node:util';
import { annotations, labels } from '../../src/api/names.ts';
import { timestamp } from '../../src/api/status.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import { asRecord, valueAt, type JsonObject } from '../../src/common/json.ts';
import { formatList } from '../../src/common/text.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { countersIn } from '../../src/delivery/content/workload.ts';
import {
  appliedFieldsOf,
  essenceOf,
  forSighting,
  observed,
  sightOf,
  type Attention,
} from '../../src/delivery/health/fingerprint.ts';
import { diagnose, HEALTHY, worstOf, type Diagnosis } from '../../src/delivery/health/health.ts';
import {
  endOf,
  runsIn,
  runsOnce,
  storedRuns,
  type End,
  type Runs,
} from '../../src/delivery/health/runs.ts';
import type { Assignment } from '../../src/delivery/intent/intent.ts';
import { runningIn } from '../../src/delivery/placement/moves.ts';
import { DELIVERED, type Verdict } from '../../src/delivery/sync/delivery-plan.ts';
import { stampOn } from '../../src/delivery/sync/known-content.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../src/kube/objects.ts';
import { isHeld, withHold, withoutHold } from './holds.ts';
import { objectsFor, type Job, type Visit } from './job.ts';
import {
  applyOwned,
  findOwned,
  isOverwriting,
  previewOwned,
  reclaimOwned,
} from './owned-objects.ts';
import { Pruning, type Removal } from './pruning.ts';
import { NewerContent } from './refusals.ts';

/** One object, after it was seen to. */
export interface Finding {
  object: Manifest;
  live?: KubeObject;
  diagnosis: Diagnosis;
  drift?: 'repaired' | 'reported';
  end?: End;
}

const MAX_WORKLOAD_STATUS_LENGTH = 64_000;
const ENDS = ['Succeeded', 'Failed'] as const;
const FAILED: Diagnosis = {
  health: 'Degraded',
  why: 'failed; "slipway retry" runs it again once it is deleted',
};
const MISSING: Diagnosis = { health: 'Missing', why: 'is missing' };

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
  end: End = 'Succeeded',
): string =>
  digest([object, end === 'Failed' && (metadata.annotations?.[annotations.retry] ?? '')]).slice(
    0,
    12,
  );

export const nameOf = ({ object, live }: Finding): string =>
  describeRef({ kind: object.kind, ...(live ?? object).metadata });

/** What has been done on one cluster so far. It grows as the work goes, and so outlasts a failure. */
export interface Work {
  findings: Finding[];
  removals: Removal[];
}

export async function deliverCopy(
  job: Job,
  visit: Visit,
  assignment: Assignment,
  { findings, removals }: Work,
): Promise<Verdict> {
  const applied = appliedDigest(job.object, assignment);
  const isRepeat = assignment.copy.applied === applied;
  const runs = runsIn(assignment.copy.runs);
  async function seeTo(object: Manifest): Promise<Finding> {
    if (!runsOnce(object)) return keep(object);
    const end = ENDS.find((each) => runs.get(runKeyOf(job.object, object, each)) === each);
    const run = runKeyOf(job.object, object);
    return (
      (await lookAtRun(visit, object, run, end)) ?? {
        ...(await keep(withHold(object, run))),
        object,
      }
    );
  }
  const keep = (object: Manifest): Promise<Finding> =>
    isRepeat && job.object.spec.driftPolicy === 'Report'
      ? retryOnConflict(() => reportDrift(visit, object))
      : write(visit, object, isRepeat);
  const objects = await objectsFor(visit, assignment.objects);
  try {
    for (const object of objects) findings.push(await seeTo(object));
  } catch (error) {
    if (!(error instanceof NewerContent)) throw error;
    throw new NewerContent(await newerAmong(job, visit, objects), error.changedAt);
  }
  const uids = new Set(findings.map(({ live }) => live?.metadata.uid));
  await new Pruning(job, visit, objects.map(refOf), uids).run(removals);
  return verdictOn(job.object, assignment, applied, findings);
}

/** Every object whose copy is newer than the hub knows, so that one message names them all. */
async function newerAmong(
  job: Job,
  { member, owner }: Visit,
  objects: Manifest[],
): Promise<string[]> {
  const newer: string[] = [];
  for (const object of objects) {
    const live = (await findOwned(member, owner, refOf(object)))?.live;
    const stamp = live && stampOn(live);
    const written = runsOnce(object) ? withHold(object, runKeyOf(job.object, object)) : object;
    if (stamp && isOverwriting(owner, written, stamp)) {
      newer.push(describeRef({ kind: object.kind, ...live.metadata }));
    }
  }
  return newer;
}

export const runsAfter = (deliverable: Deliverable, findings: readonly Finding[]): Runs =>
  new Map(
    findings.flatMap(({ object, end }) =>
      end ? [[runKeyOf(deliverable, object, end), end] as const] : [],
    ),
  );

async function write(
  { member, owner }: Visit,
  object: Manifest,
  isRepair: boolean,
): Promise<Finding> {
  const { live, hasChanged } = await applyOwned(member, owner, object, { isRepair });
  return { ...judged(object, live), drift: isRepair && hasChanged ? 'repaired' : undefined };
}

function judged(object: Manifest, live: KubeObject): Finding {
  const diagnosis = diagnose(object, live);
  return {
    object,
    live,
    diagnosis,
    end: runsOnce(object) ? endOf(object.kind, live, diagnosis) : undefined,
  };
}

/** A Job or Pod that has ended is never written again. Undefined for one that has yet to. */
const lookAtRun = (
  { member, owner }: Visit,
  object: Manifest,
  run: string,
  recorded?: End,
): Promise<Finding | undefined> =>
  retryOnConflict(async () => {
    const found = await findOwned(member, owner, refOf(object), forSighting);
    const release = async () => found && withoutHold(member, found.resource, found.live);
    if (recorded) {
      const live = await release();
      const diagnosis = live && diagnose(object, live);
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
    if (finding.end && isHeld(live, run)) return { ...finding, live };
    await release();
    return undefined;
  });

/** Changes no value. It writes only to take back the fields of an edit that was undone. */
async function reportDrift(visit: Visit, object: Manifest): Promise<Finding> {
  const preview = await previewOwned(visit.member, visit.owner, object).catch((error: unknown) => {
    // It was accepted before, so it is the edit that makes it unacceptable now.
    if (!(error instanceof Stalled) || error.reason !== 'ResourceRefused') throw error;
  });
  if (preview?.live && isDeepStrictEqual(essenceOf(preview.live), essenceOf(preview.next))) {
    const { live, next } = preview;
    const isWhole = isDeepStrictEqual(appliedFieldsOf(live), appliedFieldsOf(next));
    return judged(
      object,
      isWhole ? live : await reclaimOwned(visit.member, visit.owner, object, live),
    );
  }
  const live = preview
    ? preview.live
    : (await findOwned(visit.member, visit.owner, refOf(object), forSighting))?.live;
  return { ...(live ? judged(object, live) : { object, diagnosis: MISSING }), drift: 'reported' };
}

function verdictOn(
  deliverable: Deliverable,
  { copy }: Assignment,
  applied: string,
  findings: Finding[],
): Verdict {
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
    live?.metadata.labels?.[labels.owner] && !(end && isHeld(live)) ? [sightOf(object, live)] : [],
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
      observed: observed(drifted.length > 0 ? 'version' : attention, sights),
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

function attentionFor(object: Deliverable): Attention {
  if (!isApplication(object)) return object.spec.rollout ? 'health' : 'fields';
  return runningIn(object.status?.placement).size > 1 ? 'counters' : 'status';
}

function workloadStatusOf(
  workload: KubeObject | undefined,
  attention: Attention,
): JsonObject | undefined {
  if (!workload || (attention !== 'status' && attention !== 'counters')) return undefined;
  const status = asRecord(valueAt(workload, 'status'));
  return attention === 'status' && JSON.stringify(status).length <= MAX_WORKLOAD_STATUS_LENGTH
    ? status
    : countersIn(status);
}
