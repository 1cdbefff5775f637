// Brings one member's copy into line, and says how it then stands.
import { isDeepStrictEqual } from 'node:util';
import { isApplication, type Deliverable } from '../../src/delivery/content.ts';
import type { Assignment } from '../../src/delivery/intent.ts';
import {
  essenceOf,
  forSighting,
  observed,
  sightOf,
  type Attention,
} from '../../src/delivery/sighting.ts';
import { digest } from '../../src/digest.ts';
import { DELIVERED, type Verdict } from '../../src/domain/delivery-plan.ts';
import { refKey } from '../../src/domain/delivery-status.ts';
import { Stalled } from '../../src/domain/failures.ts';
import { diagnose, worstOf, type Diagnosis } from '../../src/domain/health.ts';
import { asRecord, valueAt, type JsonObject } from '../../src/domain/json.ts';
import { runningIn } from '../../src/domain/moves.ts';
import { annotations } from '../../src/domain/names.ts';
import { describeRef, refOf } from '../../src/domain/render.ts';
import {
  endOf,
  runsIn,
  runsOnce,
  runStateOf,
  storedRuns,
  type Runs,
  type RunState,
} from '../../src/domain/runs.ts';
import { timestamp } from '../../src/domain/status.ts';
import { listed } from '../../src/domain/text.ts';
import { countersIn } from '../../src/domain/workload.ts';
import type { KubeObject, Manifest } from '../../src/kube/objects.ts';
import { objectsFor, type Job, type Visit } from './job.ts';
import { applyOwned, findOwned, previewOwned, removeOwned } from './owned-objects.ts';

/** One object, after it was seen to. */
export interface Finding {
  object: Manifest;
  live?: KubeObject;
  diagnosis: Diagnosis;
  drift?: 'repaired' | 'reported';
  run?: RunState;
}

const MAX_WORKLOAD_STATUS_LENGTH = 64_000;
const MISSING: Diagnosis = { health: 'Missing', why: 'is missing' };

/** A change of spec or a retry counts as new too, so that it overwrites drift that was only reported. */
export const appliedDigest = ({ metadata }: Deliverable, { objects }: Assignment): string =>
  digest([
    metadata.uid,
    metadata.generation,
    metadata.annotations?.[annotations.retry],
    objects,
  ]).slice(0, 12);

export const runKeyOf = (object: Manifest): string => digest(object).slice(0, 12);

export const nameOf = ({ object, live }: Finding): string =>
  describeRef({ kind: object.kind, ...(live ?? object).metadata });

/** `findings` grows as it goes, so that the caller knows how far it came if it throws. */
export async function deliverCopy(
  job: Job,
  visit: Visit,
  assignment: Assignment,
  findings: Finding[],
): Promise<Verdict> {
  const applied = appliedDigest(job.object, assignment);
  const isRepeat = assignment.copy.applied === applied;
  const onlyReports = isRepeat && job.object.spec.driftPolicy === 'Report';
  const runs = runsIn(assignment.copy.runs);
  for (const object of await objectsFor(visit, assignment.objects)) {
    const last = runsOnce(object) ? runs.get(runKeyOf(object)) : undefined;
    const end = isRepeat || last !== 'Failed' ? endOf(object, last) : undefined;
    const finding =
      (end && (await lookAtRun(visit, object, end, last))) ??
      (onlyReports ? await findDrift(visit, object) : undefined) ??
      (await write(visit, object, isRepeat));
    findings.push(finding);
  }
  const wanted = new Set(findings.map(({ object }) => refKey(refOf(object))));
  const uids = new Set(findings.map(({ live }) => live?.metadata.uid));
  await removeOwned(
    visit.member,
    visit.owner,
    job.delivered.filter((ref) => !wanted.has(refKey(ref))),
    uids,
  );
  return verdictOn(job.object, assignment, applied, findings);
}

export const runsAfter = (findings: readonly Finding[]): Runs =>
  new Map(findings.flatMap(({ object, run }) => (run ? [[runKeyOf(object), run] as const] : [])));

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
    run: runsOnce(object) ? runStateOf(object.kind, live, diagnosis) : undefined,
  };
}

/** A Job or Pod that has run, or may be cleaned away at any moment, is never written again. */
async function lookAtRun(
  { member, owner }: Visit,
  object: Manifest,
  end: Diagnosis,
  last?: RunState,
): Promise<Finding> {
  const live = (await findOwned(member, owner, refOf(object), forSighting))?.live;
  if (!live || last !== 'Started') {
    return { object, live, diagnosis: end, run: last === 'Failed' ? last : 'Succeeded' };
  }
  // One that is being cleaned away still says how it ended.
  return {
    ...judged(object, { ...live, metadata: { ...live.metadata, deletionTimestamp: undefined } }),
    live,
  };
}

/** Undefined if applying it would change no value. */
async function findDrift(visit: Visit, object: Manifest): Promise<Finding | undefined> {
  const preview = await previewOwned(visit.member, visit.owner, object).catch((error: unknown) => {
    // It was accepted before, so it is the edit that makes it unacceptable now.
    if (!(error instanceof Stalled) || error.reason !== 'ResourceRefused') throw error;
  });
  if (preview?.live && isDeepStrictEqual(essenceOf(preview.live), essenceOf(preview.next))) {
    return undefined;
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
  const { health, why } = worstOf(
    findings.map((finding) => ({
      ...finding.diagnosis,
      why: `${nameOf(finding)} ${finding.diagnosis.why}`,
    })),
  );
  const isUnhealthy = attention !== 'fields' && health !== 'Healthy';
  const sights = findings.flatMap(({ object, live }) => (live ? [sightOf(object, live)] : []));
  const record = {
    copy: {
      ...copy,
      applied,
      health: attention === 'fields' ? undefined : health,
      unhealthySince: isUnhealthy
        ? (copy.applied === applied && copy.unhealthySince) || timestamp(new Date())
        : undefined,
      // Whoever undoes an edit does not give the field back, so only the version shows that.
      observed: observed(drifted.length > 0 ? 'version' : attention, sights),
      runs: storedRuns(runsAfter(findings), runsIn(copy.runs)),
    },
    workloadStatus: workloadStatusOf(findings[0]?.live, attention),
  };
  if (drifted.length > 0) {
    const message = `${listed(drifted.map(nameOf))} was changed or deleted there, and spec.driftPolicy is Report; "slipway diff" shows how, and "slipway retry" puts it back`;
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
