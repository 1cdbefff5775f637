import { isDeepStrictEqual } from 'node:util';
import { annotations } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { imageVersionsOf } from '../../../src/clusters/blueprint/blueprint.ts';
import type { Action, ObservedState } from '../../../src/clusters/maintenance/observed-state.ts';
import { hasUnrecordedMachines } from '../../../src/clusters/maintenance/outdated-backup.ts';
import { hasReached, nextAction, type Goal } from '../../../src/clusters/maintenance/planner.ts';
import {
  hasChanges,
  nextStepFor,
  statusAfter,
  type NextStep,
} from '../../../src/clusters/maintenance/records.ts';
import { fetchRetries, shapeDigestsOf } from '../../../src/clusters/provisioned/lifecycle.ts';
import { isRestored } from '../../../src/clusters/provisioned/state.ts';
import { digest } from '../../../src/common/digest.ts';
import { messageOf, Superseded } from '../../../src/common/failures.ts';
import { DAY_MS } from '../../../src/common/time.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { isReady } from '../../../src/kube/builtin.ts';
import { setCordon } from '../../../src/kube/drain.ts';
import { ApiError, UnreachableError } from '../../../src/kube/errors.ts';
import { renewalTimeOf } from '../../../src/pki/certificates.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { inCluster } from '../provisioning/credentials.ts';
import { recorded, update } from '../provisioning/machine-steps.ts';
import { atSite } from '../provisioning/site.ts';
import { expel, inside, type Inside } from './etcd.ts';
import { ensureBindings } from './joining.ts';
import { findLaunchProblem } from './launching.ts';
import { judge, look, nodeIn, noteOnNodes, type Sighting } from './survey.ts';

/** A control plane wobbles for a moment after each change of its members. */
const WOBBLE_MS = 90_000;
/** For trouble that no count of Ready nodes would show the end of. */
const LOOK_AGAIN_MS = { soon: 30_000, eventually: 3_600_000 };

interface Decision {
  turn: NextStep;
  /** Whether asking again in a moment may give something better. */
  mayPass?: boolean;
}

export function planningActivities(dependencies: ClusterDependencies) {
  return {
    /**
     * Decides from the cluster as it is now, and records the decision before anything acts on it. No
     * machine is made or removed without such a record, so a decision that a reset replays does nothing.
     */
    planNextMove: (precondition: Precondition, goal?: Goal): Promise<NextStep> =>
      atSite(dependencies, precondition, (site) =>
        inside(dependencies, site, async (within) => {
          let last: Decision | undefined;
          const isFinal = async (): Promise<boolean> =>
            (last = await decide(dependencies, within, precondition, goal)) !== undefined &&
            !last.mayPass;
          await pollFor(isFinal, { timeoutMs: WOBBLE_MS, intervalMs: 5000, signal: site.signal });
          if (!last) throw new Error('the machines keep changing while they are being looked at');
          return last.turn;
        }),
      ),

    /** Returns those that never came into service, and are to be removed. One that still serves takes pods again. */
    giveUpOnMachines: (precondition: Precondition, names: string[]): Promise<string[]> =>
      atSite(dependencies, precondition, async (site) => {
        const machines = names.flatMap((name) => recorded(site, name) ?? []);
        const failed = machines.filter(
          ({ phase }) => phase === 'Planned' || phase === 'Booting' || phase === 'Failed',
        );
        for (const machine of failed) await update(site, machine, { phase: 'Failed' });
        for (const { phase, nodeName = '' } of machines) {
          if (phase === 'Draining') {
            await inCluster(site, (client) => setCordon(client, nodeName, false));
          }
        }
        return failed.map(({ name }) => name);
      }),
  };
}

/** Undefined if there is more to decide at once. */
async function decide(
  dependencies: ClusterDependencies,
  within: Inside,
  precondition: Precondition,
  goal?: Goal,
): Promise<Decision | undefined> {
  const { hub, client, provider, record } = within;
  const cluster = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
  const { spec, status = {} } = cluster;
  if (isRestored(cluster)) throw new Superseded();
  await noteImageVersions(within, cluster);
  const checkedAt = timestamp(new Date());
  const sighting = await look(within, status.machines).catch(causeOfSilence);
  if (typeof sighting === 'string') {
    await record(() => ({
      checkedAt,
      readyNodes: undefined,
      outage: {},
      reviewAt: earliest([kubeconfigRenewalOf(within)], Date.parse(checkedAt)),
    }));
    const hold = {
      reason: 'Unreachable',
      message: `Its API server does not answer, so nothing is changed or repaired: ${sighting}`,
    };
    return {
      turn: { do: 'nothing', hold, hasChanges: false, isBlocked: true },
      mayPass: goal !== undefined,
    };
  }

  // A master that joined without the binding for its kubelet client cannot forward to etcd.
  if (!sighting.etcd) await ensureBindings(client, status.controlPlaneVersion ?? spec.version);
  const present = new Map((await provider.findMachines()).map((found) => [found.name, found]));
  if (hasUnrecordedMachines(status, [...present.values()])) {
    // With no inputs on record, the next pass looks at everything again.
    await record((latest) =>
      hasUnrecordedMachines(latest, [...present.values()])
        ? { restore: {}, observedInputs: undefined }
        : {},
    );
    throw new Superseded();
  }
  const now = Date.now();
  const retry = digest(await fetchRetries(cluster, hub));
  const survey: ObservedState = {
    machines: (status.machines ?? []).map((machine) => judge(machine, cluster, sighting, present)),
    etcd: sighting.etcd,
    wanted: { master: spec.masterNum, worker: spec.workerNum },
    zones: status.zones,
    repairs: (status.repairs?.retry === retry ? status.repairs.times : [])
      .map(Date.parse)
      .filter((time) => time > now - DAY_MS),
    outageEndedAt:
      status.outage && (status.outage.endedAt ? Date.parse(status.outage.endedAt) : now),
    now,
  };
  await noteOnNodes(within, survey.machines, sighting);
  const policy = policyOf({ ...within.stored, cluster });
  const intended = nextAction(survey, policy, goal);
  const replacements = (intended?.do === 'retire' && intended.replacements) || [];
  const launchProblem = await findLaunchProblem(dependencies, within, replacements);
  const move = launchProblem ? nextAction({ ...survey, launchProblem }, policy, goal) : intended;
  if (move?.do === 'spare') {
    for (const machine of move.machines) {
      const node = nodeIn(sighting, machine);
      if (node) await setCordon(client, node.metadata.name, false);
    }
  }

  const change = statusAfter(
    cluster,
    survey,
    move,
    shapeDigestsOf(cluster, platforms[cluster.spec.provider]),
  );
  const repaired =
    move?.do === 'retire' && move.replacements
      ? move.machines.filter(({ phase }) => phase === 'Joined')
      : [];
  const times = [...survey.repairs, ...repaired.map(() => now)].map((time) =>
    timestamp(new Date(time)),
  );
  const seen = {
    checkedAt,
    observedUID: cluster.metadata.uid,
    readyNodes: sighting.nodes.filter(isReady).length,
    reviewAt: earliest([kubeconfigRenewalOf(within), ...reviewsOf(survey, sighting, move)], now),
    outage: outageAfter(survey, move),
    repairs: times.length > 0 ? { retry, times } : undefined,
  };
  let isOvertaken = false;
  await record((latest) => {
    isOvertaken = !isDeepStrictEqual(latest.machines, status.machines);
    return isOvertaken ? {} : { ...change, ...seen };
  });
  if (move?.do === 'expel' && !isOvertaken) await expel(within, sighting.etcd ?? [], move.member);
  if (isOvertaken || move?.do === 'spare' || move?.do === 'expel') return undefined;
  if (move && move.do !== 'hold') return { turn: nextStepFor(move, survey, change.machines, goal) };

  const isBlocked = move !== undefined && goal !== undefined && !hasReached(survey, goal);
  const isWobbling = unnoticed(survey, sighting).some((since) => since > now - WOBBLE_MS);
  return {
    turn: {
      do: 'nothing',
      hold: move?.hold,
      hasChanges: hasChanges(survey, spec.version),
      isBlocked,
    },
    mayPass: isWobbling || (isBlocked && !survey.etcd),
  };
}

function outageAfter(
  { outageEndedAt }: ObservedState,
  move: Action | undefined,
): { endedAt?: string } | undefined {
  if (move?.do === 'hold' && move.hold.reason === 'TooManyUnhealthy') return {};
  return move && outageEndedAt ? { endedAt: timestamp(new Date(outageEndedAt)) } : undefined;
}

function causeOfSilence(error: unknown): string {
  if (error instanceof UnreachableError || (error instanceof ApiError && error.code >= 500)) {
    return messageOf(error);
  }
  throw error;
}

/** Before the spec can change, which it cannot until the first survey is recorded. */
export async function noteImageVersions(
  { hub }: Inside,
  cluster: ProvisionedCluster,
): Promise<void> {
  const { metadata } = cluster;
  const noted = JSON.stringify(imageVersionsOf(cluster, platforms[cluster.spec.provider]));
  if (noted === (metadata.annotations?.[annotations.imageVersions] ?? '{}')) return;
  await hub.patch(provisionedClusters, metadata, {
    metadata: { annotations: { [annotations.imageVersions]: noted } },
  });
}

/** Since when each machine has been unhealthy whose Node is Ready all the same. */
const unnoticed = ({ machines }: ObservedState, sighting: Sighting): number[] =>
  machines.flatMap((machine) => {
    const node = nodeIn(sighting, machine);
    return machine.unhealthySince && node && isReady(node)
      ? [Date.parse(machine.unhealthySince)]
      : [];
  });

function reviewsOf(survey: ObservedState, sighting: Sighting, move: Action | undefined): number[] {
  const { machines, now } = survey;
  const renewals = machines.map(({ renewsAt = '' }) => Date.parse(renewsAt));
  if (move?.do !== 'hold') return renewals;
  const { reason, until = now + LOOK_AGAIN_MS.eventually } = move.hold;
  const isUndecided =
    reason === 'Degraded' && move.hold.until && unnoticed(survey, sighting).length > 0;
  return [...renewals, until, ...(isUndecided ? [now + LOOK_AGAIN_MS.soon] : [])];
}

function kubeconfigRenewalOf({ client: { endpoint } }: Inside): number {
  const { cert } = endpoint.credentials as { cert?: string };
  return cert ? renewalTimeOf(cert) : Number.NaN;
}

/** Of those that the survey took to be still to come, rounded up to the second that status keeps. */
export function earliest(times: number[], surveyedAt: number): string | undefined {
  const first = Math.min(...times.filter((time) => time > surveyedAt - 1000));
  return Number.isFinite(first) ? timestamp(new Date(first + 999)) : undefined;
}
