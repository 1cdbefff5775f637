import { isDeepStrictEqual } from 'node:util';
import type {
  MachineGroup,
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { asRepair, blockerOf, type Action } from '../../../src/clusters/maintenance/actions.ts';
import { hasUnrecordedMachines } from '../../../src/clusters/maintenance/changes-since-backup.ts';
import { differsFromSpec, hasReached, type Goal } from '../../../src/clusters/maintenance/goals.ts';
import {
  observedStateOf,
  type LiveCluster,
} from '../../../src/clusters/maintenance/health-check.ts';
import {
  credentialsDueAt,
  healthStatusAfter,
  unhealthyButReadySince,
} from '../../../src/clusters/maintenance/health-status.ts';
import { statusAfter } from '../../../src/clusters/maintenance/machine-status.ts';
import { machineChangeFor, type NextStep } from '../../../src/clusters/maintenance/next-step.ts';
import type { ObservedState } from '../../../src/clusters/maintenance/observed-state.ts';
import { nextAction } from '../../../src/clusters/maintenance/planner.ts';
import { shapeDigestsOf } from '../../../src/clusters/provisioned/digests.ts';
import { fetchRetries } from '../../../src/clusters/provisioned/retries.ts';
import { isRestored } from '../../../src/clusters/provisioned/state.ts';
import { digest } from '../../../src/common/digest.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { pollFor } from '../../../src/common/wait.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { Instance } from '../../providers/contract.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { AutoscalerSync } from '../autoscaling/autoscaler.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { annotateImageVersions, annotateNodes } from './annotations.ts';
import { removeEtcdMember, withControlPlane, type ControlPlaneScope } from './control-plane.ts';
import { ensureBindings } from './kubeadm-config.ts';
import { findLaunchError } from './launching.ts';
import { fetchLiveCluster } from './live-cluster.ts';
import { explainOutage, isOutage, recordOutage } from './outage.ts';
import { applyAllPoolSettings } from './pool-settings.ts';
import { returnToService } from './retiring.ts';

/** A control plane may look unhealthy for this long after its members have changed. */
const SETTLING_MS = 90_000;

interface Plan {
  step: NextStep;
  /** Whether planning again in a moment may give a better step. */
  isProvisional: boolean;
}

export const planningActivities = (dependencies: ClusterDependencies) => ({
  /**
   * Checks the cluster's health, asks the planner, and records the decision before anything acts on it.
   * No machine is created or removed without such a record, so a decision that a reset replays does nothing.
   */
  planNextStep: (precondition: Precondition, goal?: Goal): Promise<NextStep> =>
    withClusterScope(dependencies, precondition, (clusterScope) =>
      withControlPlane(dependencies, clusterScope, async (scope) => {
        let plan: Plan | undefined;
        const planAgain = async (): Promise<boolean> => {
          const cluster = await getIfCurrent(scope.hub, provisionedClusterLifecycle, precondition);
          plan = await planOnce(dependencies, scope, cluster, goal);
          return plan !== undefined && !plan.isProvisional;
        };
        await pollFor(planAgain, {
          timeoutMs: SETTLING_MS,
          intervalMs: 5000,
          signal: scope.signal,
        });
        if (!plan) throw new Error("the cluster's machines kept changing during the health check");
        return plan.step;
      }),
    ),
});

/** Undefined if the planner must be asked again at once. */
async function planOnce(
  dependencies: ClusterDependencies,
  scope: ControlPlaneScope,
  cluster: ProvisionedCluster,
  goal: Goal | undefined,
): Promise<Plan | undefined> {
  const { spec, status = {} } = cluster;
  if (isRestored(cluster)) throw new Superseded();
  await annotateImageVersions(scope, cluster);

  const checkedAt = timestamp(new Date());
  let live: LiveCluster;
  try {
    live = await fetchLiveCluster(scope, status.machines);
  } catch (error) {
    if (!isOutage(error)) throw error;
    await recordOutage(scope, checkedAt);
    const blocker = await explainOutage(scope, cluster, error);
    const step: NextStep = { type: 'idle', blocker, differsFromSpec: false, isGoalBlocked: true };
    return { step, isProvisional: goal !== undefined };
  }
  // A master that joined without the binding for its kubelet client cannot forward a port to etcd.
  if (!live.etcd) await ensureBindings(scope.client, status.controlPlaneVersion ?? spec.version);
  const instances = await scope.provider.findMachines();
  await refuseOutdatedStatus(scope, status, instances);

  const shapes = shapeDigestsOf(cluster, scope.platform);
  const retryDigest = digest(await fetchRetries(cluster, scope.hub));
  const isSpot = (group: MachineGroup): boolean => scope.platform.isSpot?.(spec, group) ?? false;
  const autoscaler = new AutoscalerSync(scope, cluster, shapes);
  const scaleRequests = await autoscaler.prepare();
  const check = { cluster, live, instances, shapes, isSpot, scaleRequests, now: Date.now() };
  const state = observedStateOf(check, retryDigest);
  await annotateNodes(scope, state.machines, live);
  await applyAllPoolSettings(scope, state.machines, live.nodes);
  const action = await chooseAction(dependencies, scope, cluster, state, goal);
  if (action?.type === 'cancelDrain') {
    for (const machine of action.machines) await returnToService(scope, machine);
  }

  const kubeconfigRenewsAt = credentialsDueAt(status.credentials, state.now);
  const fields = {
    ...statusAfter(cluster, state, action, shapes),
    ...healthStatusAfter({ state, nodes: live.nodes, action, retryDigest, kubeconfigRenewsAt }),
    checkedAt,
    observedUID: cluster.metadata.uid,
  };
  if (!(await recordUnlessMachinesChanged(scope, status, fields))) return undefined;
  await autoscaler.finish({ ...status, ...fields });

  if (!action || action.type === 'wait') return idlePlan(cluster, state, live, action, goal);
  if (action.type === 'cancelDrain') return undefined;
  if (action.type === 'removeEtcdMember') {
    await removeEtcdMember(scope, live.etcd ?? [], action.member);
    return undefined;
  }
  return { step: machineChangeFor(action, state, fields.machines, goal), isProvisional: false };
}

/** If the planner wants a repair whose replacement cannot be launched, it is told so and asked again. */
async function chooseAction(
  dependencies: ClusterDependencies,
  scope: ControlPlaneScope,
  cluster: ProvisionedCluster,
  state: ObservedState,
  goal: Goal | undefined,
): Promise<Action | undefined> {
  const policy = policyOf({ ...scope.stored, cluster });
  const action = nextAction(state, policy, goal);
  const replacements = asRepair(action)?.replacements ?? [];
  const launchError = await findLaunchError(dependencies, scope, replacements);
  return launchError ? nextAction({ ...state, launchError }, policy, goal) : action;
}

function idlePlan(
  { spec }: ProvisionedCluster,
  state: ObservedState,
  live: LiveCluster,
  action: Action | undefined,
  goal: Goal | undefined,
): Plan {
  const blocker = blockerOf(action);
  const isGoalBlocked = blocker !== undefined && goal !== undefined && !hasReached(state, goal);
  const isSettling = unhealthyButReadySince(state, live.nodes).some(
    (since) => since > state.now - SETTLING_MS,
  );
  return {
    step: {
      type: 'idle',
      blocker,
      differsFromSpec: differsFromSpec(state, spec.version),
      isGoalBlocked,
    },
    isProvisional: isSettling || (isGoalBlocked && !state.etcd),
  };
}

/** Marks the object as restored, and ends the pass, if the platform has machines that status does not know of. */
async function refuseOutdatedStatus(
  { recordStatus }: ControlPlaneScope,
  status: ProvisionedClusterStatus,
  instances: readonly Instance[],
): Promise<void> {
  if (!hasUnrecordedMachines(status, instances)) return;
  // Without `observedInputs`, the next pass refreshes everything.
  await recordStatus((latest) =>
    hasUnrecordedMachines(latest, instances) ? { restore: {}, observedInputs: undefined } : {},
  );
  throw new Superseded();
}

/** False if another step has changed `status.machines` since the plan was made from `planned`. */
async function recordUnlessMachinesChanged(
  { recordStatus }: ControlPlaneScope,
  planned: ProvisionedClusterStatus,
  fields: ProvisionedClusterStatus,
): Promise<boolean> {
  let isUnchanged = true;
  await recordStatus((latest) => {
    isUnchanged = isDeepStrictEqual(latest.machines, planned.machines);
    return isUnchanged ? fields : {};
  });
  return isUnchanged;
}
