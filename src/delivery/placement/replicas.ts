import { replicaCount, type Application } from '../../api/application.ts';
import { Stalled } from '../../common/failures.ts';
import { valueAt } from '../../common/json.ts';
import { workloadOf } from '../content/content.ts';
import { readableObjectsIn } from '../content/render.ts';
import { isScalable } from '../content/workload.ts';
import { isDivided } from './choice.ts';
import { runningIn, type Shares } from './moves.ts';

/** The replicas for each cluster, or for all clusters together if they are divided. */
export function replicasWanted({ spec, metadata }: Application): number {
  const workload = workloadOf(spec, metadata);
  if (!isScalable(workload)) {
    if (!isDivided(spec.placement)) return 1;
    throw invalid(
      `a ${workload.kind} has no replicas to divide; set spec.placement.replicas to Duplicate`,
    );
  }
  if (spec.replicas !== undefined) return spec.replicas;
  if (spec.rollout && isDivided(spec.placement)) {
    throw invalid(
      'divided replicas change everywhere at once, so with spec.rollout they cannot come from the template; set spec.replicas',
    );
  }
  const { data } = replicaCount.safeParse(valueAt(workload, 'spec', 'replicas') ?? 1);
  if (data !== undefined) return data;
  throw invalid(
    `spec.template.spec.replicas must be a whole number from 0 to ${replicaCount.maxValue}, without quotes`,
  );
}

/** The replicas that placement sets on each cluster. Where it sets none, the template's number is used. */
export function replicasImposed({ metadata, spec, status }: Application): Shares {
  const { replicas, placement, template } = spec;
  if (replicas === undefined && !isDivided(placement)) return new Map();
  const running = runningIn(status?.placement);
  if (replicas === undefined || isDivided(placement)) return running;
  // A template without replicas is placed as one. A cluster that still has an earlier template keeps its number.
  const isPlacedAsOne = !readableObjectsIn(template, metadata).some(isScalable);
  return isPlacedAsOne ? new Map([...running.keys()].map((name) => [name, replicas])) : running;
}

const invalid = (message: string): Stalled => new Stalled('InvalidPlacement', message);
