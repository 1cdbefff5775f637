import { clusterClaims, type ClusterClaim } from '../../api/cluster-claim.ts';
import { clusterUpdateClaims, type ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { clusters, type Cluster } from '../../api/cluster.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import { CLAIM_REASONS, UPDATE_CLAIM_REASONS } from '../../clusters/approval/reasons.ts';
import { CANNOT_APPLY, CANNOT_BUILD } from '../../clusters/approval/reports.ts';
import { askedBy, describeDimensions } from '../../clusters/update-claims/update-claim.ts';
import { countOf } from '../../common/text.ts';
import { hasCode, retryOnConflict } from '../../kube/errors.ts';
import { decisionOf } from '../../members/cluster/lifecycle.ts';
import { isPaused, type ManagedObject } from '../../runtime/lifecycle.ts';
import { approveUpgradeStage } from '../clusters/upgrade-controls.ts';
import { deliverableKinds, type RolloutTarget } from '../delivery/rollout-target.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget } from '../hub/targets.ts';
import { say } from '../terminal/output.ts';
import { approveStage, type StageChoice } from './stages.ts';

type Decision = 'Approved' | 'Rejected';

interface DecideOptions extends HubOptions, StageChoice {
  reason?: string;
}

const decide =
  (decision: Decision) =>
  async (text: string, options: DecideOptions): Promise<void> => {
    const { hub, namespace } = openHub(options);
    const staged = decision === 'Approved' ? ([...deliverableKinds, fleetUpgrades] as Kind[]) : [];
    const target = parseTarget<Kind>(
      text,
      [clusterClaims, clusterUpdateClaims, clusters, ...staged],
      namespace,
    );
    if (staged.includes(target.kind)) {
      const approval =
        target.kind === fleetUpgrades
          ? approveUpgradeStage(hub, target.key, options)
          : approveStage(hub, target as RolloutTarget, options);
      return say(`${describeTarget(target)} ${await approval}`);
    }
    if (options.stage ?? options.revision) {
      throw new Error(`a ${target.kind.kind} has no stages; leave out --stage and --revision`);
    }
    let { generation } = options;
    const outcome = await retryOnConflict(async () => {
      const object = await fetchTarget(hub, target);
      const { resourceVersion } = object.metadata;
      // Pinned on the first read, so that a retry never decides on a spec that nobody saw.
      generation ??= object.metadata.generation;
      if (generation !== object.metadata.generation) {
        throw new Error(
          `${describeTarget(target)} is at generation ${object.metadata.generation}, not ${generation}; read it again before you decide`,
        );
      }
      const { status, note } =
        target.kind === clusters
          ? onCluster(object, decision)
          : target.kind === clusterClaims
            ? onClaim(object as ClusterClaim, decision, options.reason)
            : onUpdateClaim(object as ClusterUpdateClaim, decision, options.reason);
      if (!status) return `is ${decision.toLowerCase()} already`;
      await hub
        .patch(target.kind, target.key, { metadata: { resourceVersion }, status }, 'status')
        .catch(explain);
      return decision.toLowerCase() + note + (decision === 'Approved' ? caveatOf(object) : '');
    });
    say(`${describeTarget(target)} ${outcome}`);
  };

/** The hub wraps the sentence of a rule in several of its own. */
function explain(error: unknown): never {
  if (!hasCode(error, 403, 422)) throw error;
  const [, rule] =
    /(?:denied request|Invalid value[^:]*(?:: "object")?): (.*)/.exec(error.message) ?? [];
  throw new Error(rule ?? `${error.message}; deciding on a claim takes the role slipway-approver`);
}

/** What Slipway already knows that the approver may not. */
function caveatOf(object: ManagedObject): string {
  if (isPaused(object)) return '\nIt is paused, so nothing happens until "slipway resume"';
  const { message = '' } = object.status ?? {};
  const start = Math.max(message.indexOf(CANNOT_BUILD), message.indexOf(CANNOT_APPLY));
  return start < 0 ? '' : `\nBut ${message.slice(start)}`;
}

/** `status` is the patch to write, and is absent if the decision stands already. */
interface Change {
  status?: object;
  note: string;
}

function onCluster(cluster: Cluster, decision: Decision): Change {
  return { status: decisionOf(cluster) === decision ? undefined : { state: decision }, note: '' };
}

function onClaim(
  { spec, status }: ClusterClaim,
  decision: Decision,
  reason = CLAIM_REASONS[decision],
): Change {
  const machines = `${countOf(spec.masterNum, 'master')} and ${countOf(spec.workerNum, 'worker')}`;
  return {
    status: status?.phase === decision ? undefined : { phase: decision, reason },
    note: `: cluster ${spec.clusterName}, ${spec.version} on ${spec.provider}, ${machines}`,
  };
}

function onUpdateClaim(
  claim: ClusterUpdateClaim,
  decision: Decision,
  reason = UPDATE_CLAIM_REASONS[decision],
): Change {
  return {
    status: claim.status?.phase === decision ? undefined : { phase: decision, reason },
    note: `: cluster ${claim.spec.clusterName} to ${describeDimensions(askedBy(claim))}`,
  };
}

export const approve = decide('Approved');
export const reject = decide('Rejected');
