// `spec.healthChecks`. The order of evaluation and the variables are those of Flux's `healthCheckExprs`.
import type { CustomHealthCheck } from '../../api/health-checks.ts';
import type { Problem } from '../../common/failures.ts';
import { asRecord, valueAt } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import { truncate } from '../../common/text.ts';
import type { Manifest } from '../../kube/objects.ts';
import { groupKindOf, type ObjectType } from '../../kube/refs.ts';
import type { Deliverable } from '../content/content.ts';
import { CelEvaluator } from './cel/evaluator.ts';
import type { Answer } from './cel/thread.ts';
import {
  AWAITING_CONTROLLER,
  BEING_DELETED,
  HEALTHY,
  INVALID_HEALTH_CHECK,
  lacksAnswer,
  NOT_SEEN,
  type HealthCheck,
} from './health.ts';

const FIELDS = ['inProgress', 'failed', 'current'] as const;
const MAX_ERROR_LENGTH = 200;

/** An entry of `spec.healthChecks`, with its expressions in the order of evaluation. */
export interface CustomRule {
  /** The hub namespace of its owner. */
  namespace: string;
  path: string;
  groupKind: string;
  fields: (typeof FIELDS)[number][];
  expressions: string[];
}

/** One for the process, because it holds a thread. */
const evaluator = new CelEvaluator();

const rulesOf = memoize(({ metadata, spec }: Deliverable): CustomRule[] =>
  (spec.healthChecks ?? []).map((check: CustomHealthCheck, index) => ({
    namespace: metadata.namespace,
    path: `spec.healthChecks[${index}]`,
    groupKind: groupKindOf(check),
    fields: FIELDS.filter((field) => check[field] !== undefined),
    expressions: FIELDS.flatMap((field) => check[field] ?? []),
  })),
);

export const customRuleFor = (owner: Deliverable, type: ObjectType): CustomRule | undefined =>
  rulesOf(owner).find(({ groupKind }) => groupKind === groupKindOf(type));

/** What is wrong with `spec.healthChecks`, as far as that can be found without an object to check. */
export const findHealthCheckProblem = memoize(
  async (owner: Deliverable): Promise<Problem | undefined> => {
    const rules = rulesOf(owner);
    for (const rule of rules) {
      const first = rules.find(({ groupKind }) => groupKind === rule.groupKind);
      if (first && first !== rule) {
        const message = `${rule.path} is for the same kind as ${first.path}; remove one`;
        return { reason: INVALID_HEALTH_CHECK, message };
      }
      const answer = await evaluator.ask(rule.namespace, { expressions: rule.expressions });
      if (answer.error !== undefined) {
        const message = `${pathTo(rule, answer)} is not valid CEL: ${truncate(answer.error, MAX_ERROR_LENGTH)}; correct it`;
        return { reason: INVALID_HEALTH_CHECK, message };
      }
    }
    return undefined;
  },
);

/** Rejects with the reason of `signal` once that aborts. */
export async function checkByRule(
  rule: CustomRule,
  live: Manifest,
  signal: AbortSignal,
): Promise<HealthCheck> {
  if (live.metadata.deletionTimestamp) return BEING_DELETED;
  if (hasOutdatedStatus(live)) {
    return lacksAnswer(live, live) ? { ...NOT_SEEN, reason: AWAITING_CONTROLLER } : NOT_SEEN;
  }

  const object = { ...live, metadata: { ...live.metadata, managedFields: undefined } };
  const answer = await evaluator.ask(
    rule.namespace,
    { expressions: rule.expressions, object },
    signal,
  );
  const path = pathTo(rule, answer);
  if (answer.error !== undefined) {
    // Most often the controller has not written the field yet. Either way, it says nothing of the revision.
    const why = `cannot be judged by ${path}: ${truncate(answer.error, MAX_ERROR_LENGTH)}`;
    return { health: 'Progressing', reason: INVALID_HEALTH_CHECK, why };
  }
  switch (fieldOf(rule, answer)) {
    case 'inProgress':
      return { health: 'Progressing', why: `is in progress, according to ${path}` };
    case 'failed':
      return { health: 'Degraded', why: `has failed, according to ${path}` };
    case 'current':
      return HEALTHY;
    case undefined:
      return { health: 'Progressing', why: `does not meet ${rule.path}.current yet` };
  }
}

/** A status of nothing but a schema's default generation is no status. Argo Rollouts writes the number as text. */
function hasOutdatedStatus(live: Manifest): boolean {
  const { observedGeneration, ...rest } = asRecord(valueAt(live, 'status'));
  const observed = Number(observedGeneration);
  const isDefault = observed < 1 && Object.keys(rest).length === 0;
  return !isDefault && observed < (live.metadata.generation ?? 0);
}

const fieldOf = ({ fields }: CustomRule, { index }: Answer): (typeof FIELDS)[number] | undefined =>
  index === undefined ? undefined : fields[index];

const pathTo = (rule: CustomRule, answer: Answer): string =>
  [rule.path, fieldOf(rule, answer)].filter(Boolean).join('.');
