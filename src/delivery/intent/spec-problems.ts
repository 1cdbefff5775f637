// The ways in which a spec that the hub accepts can be invalid, as far as they do not depend on a member.
import type { Distribution } from '../../api/distribution.ts';
import { catchProblem, Stalled, type Problem } from '../../common/failures.ts';
import { measure } from '../../common/json-size.ts';
import { memoize } from '../../common/memoize.ts';
import {
  contentOf,
  isApplication,
  isPinned,
  parentOf,
  Rendering,
  specContentOf,
  type Alternatives,
  type Deliverable,
} from '../content/content.ts';
import { CONTENT_LIMIT } from '../content/limits.ts';
import { checkNoGeneratedNames, renderObjects } from '../content/render.ts';
import { describeUnknownTraits, traitKindsOf } from '../content/traits/kinds.ts';
import { labelKeyOf, variablesIn, variablesOf } from '../content/variables.ts';
import { findHealthCheckProblem } from '../health/custom-checks.ts';
import { isDivided } from '../placement/choice.ts';
import { replicasWanted } from '../placement/replicas.ts';
import { needsMeasuring } from '../placement/room.ts';
import { MAX_SECRET_BYTES, packRevision } from '../rollouts/revision-secrets.ts';
import { problemOfSourceEdit } from '../sources/pins/requests.ts';
import { namedTargets } from '../sync/targets.ts';
import { authoredBytesOf, checkRoomForStatus } from './hub-size.ts';
import { specRenderingOf } from './spec-rendering.ts';

/** Why no cluster could be given this spec. */
export const specProblemOf = (object: Deliverable): Problem | undefined =>
  catchProblem(() => {
    if (!isApplication(object)) checkValuesHaveSource(object.spec);
    if (!isApplication(object) && isPinned(object.spec)) return checkBeforePin(object);
    specRenderingOf(object).checkLimits();
    if (isApplication(object)) checkNoGeneratedNames(object.spec.template, 'spec.template');
    else checkNoGeneratedNames(object.spec.resource, 'spec.resource');
    const [workloads] = withCommonOverrides(object);
    if (!isApplication(object)) return;
    replicasWanted(object);
    // This refuses a node affinity that is over its limit.
    workloads?.forEach(needsMeasuring);
  });

function checkValuesHaveSource({ source, overrides = [] }: Distribution['spec']): void {
  const index = overrides.findIndex(({ values }) => values);
  if (source || index === -1) return;
  throw new Stalled(
    'InvalidOverride',
    `spec.overrides[${index}] has Helm values, but there is no spec.source; use patch or jsonPatch`,
  );
}

/** The overrides and the rest can be checked only once the source has been rendered. */
function checkBeforePin({ metadata, spec }: Distribution): void {
  measure([specContentOf({ spec }), spec.source], CONTENT_LIMIT, 'the content of the spec');
  if (!spec.resource) return;
  renderObjects(spec.resource, parentOf(spec, metadata));
  checkNoGeneratedNames(spec.resource, 'spec.resource');
}

/** Every cluster gets the overrides before the first that selects, so one of them that fails does so everywhere. */
function withCommonOverrides(object: Deliverable): Alternatives[] {
  const { overrides: all = [] } = object.spec;
  const firstSelective = all.findIndex(({ clusters }) => Object.keys(clusters).length > 0);
  const overrides = firstSelective === -1 ? all : all.slice(0, firstSelective);
  if (overrides.length === 0) return specRenderingOf(object).base;
  const setsReplicas =
    isApplication(object) &&
    (object.spec.replicas !== undefined || isDivided(object.spec.placement));
  const common = new Rendering({ ...specContentOf(object), overrides }, object.metadata);
  return common.withAllOverrides(setsReplicas ? 1 : undefined);
}

/** Why the hub could not store what Slipway has to record about this spec. */
const sizeProblemOf = (object: Deliverable): Problem | undefined =>
  catchProblem(() => {
    const named = isApplication(object) ? [] : namedTargets(object.spec.targets);
    checkRoomForStatus(
      object,
      named.length > 0 ? named : (object.status?.inventory?.clusters ?? []),
    );
    const keepsRevisions = Boolean(object.spec.rollout ?? object.status?.protection);
    if (keepsRevisions && authoredBytesOf(object) > MAX_SECRET_BYTES) {
      packRevision(contentOf(object));
    }
  });

/** Identifies one spec of one object. A restored object counts its generations anew, but has another UID. */
export const sourceOf = ({ metadata }: Deliverable): string =>
  `${metadata.uid}/${metadata.generation}`;

/** A spec is not checked again once its delivery has begun, and a deletion does not need it. */
const needsCheck = (object: Deliverable): boolean =>
  object.status?.lastValidSpec?.source !== sourceOf(object) && !object.metadata.deletionTimestamp;

const findStaticProblem = memoize((object: Deliverable): Problem | undefined =>
  needsCheck(object) ? (specProblemOf(object) ?? sizeProblemOf(object)) : undefined,
);

const findSourceProblem = (object: Deliverable): Problem | undefined =>
  needsCheck(object) && !isApplication(object) ? problemOfSourceEdit(object) : undefined;

/** The same as `findSpecProblem`, but for the health checks, whose expressions are parsed in another thread. */
export const findContentProblem = (object: Deliverable): Problem | undefined =>
  findStaticProblem(object) ?? findSourceProblem(object);

/** Why Slipway refuses the object's spec, whatever its source holds. */
export const findOwnSpecProblem = async (object: Deliverable): Promise<Problem | undefined> =>
  needsCheck(object) ? (findStaticProblem(object) ?? findHealthCheckProblem(object)) : undefined;

/** Why Slipway refuses the object's spec. */
export const findSpecProblem = async (object: Deliverable): Promise<Problem | undefined> =>
  (await findOwnSpecProblem(object)) ?? findSourceProblem(object);

/** A misspelt variable stalls every cluster that it reaches, whatever its region and its labels. */
const variableProblemOf = ({ spec }: Deliverable): Problem | undefined =>
  catchProblem(() => {
    const values = 'template' in spec ? undefined : spec.source?.helm?.values;
    const names = variablesIn([specContentOf({ spec }), values]) ?? [];
    const lookUp = variablesOf({ name: 'any', region: 'any' });
    for (const name of names) if (labelKeyOf(name) === undefined) lookUp(name);
  });

/** The problems that the workflow would report, as far as they can be found without the fleet. */
export const describeSpecProblems = (object: Deliverable): string[] =>
  [
    (specProblemOf(object) ?? sizeProblemOf(object) ?? variableProblemOf(object))?.message,
    isApplication(object) ? describeUnknownTraits(traitKindsOf(object)) : undefined,
  ].filter((problem) => problem !== undefined);
