// The conditions of a HarvesterCluster and a HarvesterMachine.
import type { ProviderCondition } from '../api/cluster-api.ts';
import {
  conditionsFor,
  findCondition,
  reportFromConditions,
  stampCondition,
  type Condition,
  type Report,
} from '../api/status.ts';
import type { Problem } from '../common/failures.ts';
import type { KubeObject } from '../kube/objects.ts';

type ProviderObject = KubeObject & { status?: { conditions?: ProviderCondition[] } };

/** The condition for one step of provisioning. It is True unless it has a problem. */
export interface StepCondition {
  type: string;
  problem?: Problem;
}

/**
 * The previous conditions, updated with Ready, Reconciling, Stalled, Paused and `steps`. A pause changes
 * only the Paused condition, so that a healthy object stays Ready.
 */
export function providerConditions(
  object: ProviderObject,
  report: Report<unknown>,
  steps: StepCondition[],
  now: string,
): ProviderCondition[] {
  const previous = storedConditionsOf(object);
  const at = { generation: object.metadata.generation, now };
  const stamp = (condition: Omit<Condition, 'lastTransitionTime'>): Condition =>
    stampCondition(condition, previous, at);
  const stampStep = ({ type, problem }: StepCondition): ProviderCondition =>
    problem
      ? {
          ...stamp({ type, status: 'False', ...problem }),
          severity: report.state === 'Stalled' ? 'Error' : 'Info',
        }
      : stamp({ type, status: 'True', reason: type, message: '' });

  const updated: ProviderCondition[] =
    report.state === 'Paused'
      ? [stamp({ type: 'Paused', status: 'True', reason: 'Paused', message: report.message })]
      : [
          ...conditionsFor(report, previous, at),
          stamp({ type: 'Paused', status: 'False', reason: 'NotPaused', message: '' }),
          ...steps.map(stampStep),
        ];
  const byType = new Map(
    object.status?.conditions?.map((condition) => [condition.type, condition]),
  );
  // The original provider's schema refuses an empty message.
  for (const { message, ...condition } of updated) {
    byType.set(condition.type, message ? { ...condition, message } : condition);
  }
  return [...byType.values()];
}

export function lastProviderReport(object: ProviderObject): Report | undefined {
  const conditions = storedConditionsOf(object);
  const paused = findCondition(conditions, 'Paused');
  return paused?.status === 'True'
    ? { state: 'Paused', reason: paused.reason, message: paused.message }
    : reportFromConditions(conditions);
}

/** These kinds leave out an empty reason or message, where Slipway's other kinds store it. */
const storedConditionsOf = ({ status }: ProviderObject): Condition[] =>
  (status?.conditions ?? []).map(
    (condition) => ({ reason: '', message: '', ...condition }) as Condition,
  );
