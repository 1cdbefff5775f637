// The autoscaler's part in a health check. Whatever fails here is shown in status, and holds up no repair.
import {
  AUTOSCALER_NAME,
  autoscalerNamespaceOf,
  machineObjects,
  machineSets,
  type AutoscalerStatus,
  type MachineSet,
} from '../../../src/api/autoscaler.ts';
import { markOf } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { autoscalerDeployment } from '../../../src/clusters/autoscaling/deployment.ts';
import {
  digestOfObservation,
  fetchDeploymentHealth,
} from '../../../src/clusters/autoscaling/observation.ts';
import { scaleRequestsOf } from '../../../src/clusters/autoscaling/requests.ts';
import {
  autoscaledPoolsOf,
  autoscalerImageFor,
  checkAutoscaling,
  fetchAutoscalerSettings,
  type AutoscalerSettings,
} from '../../../src/clusters/autoscaling/settings.ts';
import { nextReviewAt } from '../../../src/clusters/maintenance/health-status.ts';
import { versionsOf } from '../../../src/clusters/maintenance/machines.ts';
import type { NodeTemplate } from '../../../src/clusters/platform.ts';
import { groupOfPool } from '../../../src/clusters/pools/groups.ts';
import { isAgentTaint } from '../../../src/clusters/pools/node-settings.ts';
import {
  isReplacingMachines,
  type ScaleRequests,
  type Shapes,
} from '../../../src/clusters/maintenance/targets.ts';
import { messageOf, Superseded } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import { oldestOf } from '../../../src/common/versions.ts';
import { deployments, serviceAccounts } from '../../../src/kube/builtin.ts';
import { recordEvent } from '../../runtime/events.ts';
import { mirrorMachines } from '../autoscaler-objects/machine-objects.ts';
import { deleteOutdatedMachineSets, writeMachineSets } from '../autoscaler-objects/machine-sets.ts';
import { ensureMemberAccess, revokeMemberAccess, type MemberScope } from './member-access.ts';
import {
  deleteAutoscalerNamespace,
  ensureAutoscalerNamespace,
} from '../autoscaler-objects/namespace.ts';

const RETRY_MS = 60_000;
const MAX_MESSAGE_LENGTH = 1000;

/** Lives for one plan: `prepare` comes before the planner is asked, and `finish` after its decision is recorded. */
export class AutoscalerSync {
  readonly #scope: MemberScope;
  readonly #cluster: ProvisionedCluster;
  readonly #shapes: Shapes;
  readonly #namespace: string;
  /** By the name of the pool. */
  readonly #templates = new Map<string, NodeTemplate>();
  /** The fields for `status.autoscaler`, once `prepare` has found that the cluster needs them. */
  #status: AutoscalerStatus | undefined;
  #failure: string | undefined;
  #renewsAt: number | undefined;
  #hasNamespace = false;

  constructor(scope: MemberScope, cluster: ProvisionedCluster, shapes: Shapes) {
    this.#scope = scope;
    this.#cluster = cluster;
    this.#shapes = shapes;
    this.#namespace = autoscalerNamespaceOf(cluster.spec);
  }

  /** A pool whose MachineSets could not be written has no request, and so keeps its size. */
  async prepare(): Promise<ScaleRequests> {
    const { hub, signal, recordStatus } = this.#scope;
    const { spec, status = {} } = this.#cluster;
    const namespace = this.#namespace;
    if (autoscaledPoolsOf(spec).length === 0) {
      if (status.autoscaler) await this.#remove(status.autoscaler);
      return new Map();
    }
    // By this record, the namespace is found again when the last autoscaled pool goes.
    if (!status.autoscaler) {
      await recordStatus(() => ({ autoscaler: { namespace, state: 'Starting' } }));
    }

    const settings = await fetchAutoscalerSettings(spec, hub);
    await this.#attempt(async () => {
      checkAutoscaling(spec, settings);
      await ensureAutoscalerNamespace(hub, spec, signal);
      await deleteOutdatedMachineSets(hub, this.#cluster);
      this.#hasNamespace = true;
    });
    const image =
      this.#hasNamespace && settings ? await this.#attempt(() => this.#run(settings)) : undefined;
    const written = await this.#writeSets(this.#cluster);
    const sets = await this.#withOtherSets(written);
    const objects = await hub.list(machineObjects, { namespace });
    const health = sets.length > 0 ? await fetchDeploymentHealth(namespace, hub) : undefined;
    this.#status = {
      namespace,
      image: image ?? status.autoscaler?.image,
      ...(health ?? { state: 'Starting' }),
      zones: zonesOf(this.#cluster, written),
      observed: digestOfObservation(this.#cluster, { settings, sets, objects, health }),
    };
    return scaleRequestsOf(written, objects, status.machines ?? []);
  }

  /** Shows the autoscaler the machines as `decided` has them, ends a hold that is over, and records the outcome. */
  async finish(decided: ProvisionedCluster['status']): Promise<void> {
    const { hub, recordStatus } = this.#scope;
    if (!this.#status && !this.#cluster.status?.autoscaler) return;
    if (this.#hasNamespace) {
      const written = await this.#writeSets({
        ...this.#cluster,
        status: { ...decided, autoscaler: this.#status },
      });
      await this.#attempt(async () => {
        const sets = await this.#withOtherSets(written);
        const objects = await hub.list(machineObjects, { namespace: this.#namespace });
        await mirrorMachines({ hub, sets }, decided?.machines ?? [], objects);
      });
    }
    const failure = this.#failure;
    const autoscaler: AutoscalerStatus | undefined =
      this.#status && failure
        ? { ...this.#status, state: 'Failing', message: failure }
        : this.#status;
    const dueAt = failure ? Date.now() + RETRY_MS : this.#renewsAt;
    await recordStatus(({ reviewAt }) => ({
      autoscaler,
      reviewAt: nextReviewAt([reviewAt ? Date.parse(reviewAt) : undefined, dueAt], 0),
    }));
    const { message } = autoscaler ?? {};
    if (message && message !== this.#cluster.status?.autoscaler?.message) {
      await recordEvent(hub, this.#cluster, {
        type: 'Warning',
        reason: 'AutoscalerFailing',
        message: `The autoscaler is failing: ${message}`,
      });
    }
  }

  /** Returns the image. */
  async #run(settings: AutoscalerSettings): Promise<string> {
    const { hub, stored } = this.#scope;
    const { spec, status } = this.#cluster;
    const version = oldestOf(versionsOf(status?.machines ?? [], 'master')) ?? spec.version;
    const image = autoscalerImageFor(version, settings);
    const { kubeconfigDigest, renewsAt } = await ensureMemberAccess(this.#scope, this.#cluster);
    this.#renewsAt = renewsAt;
    await hub.apply(serviceAccounts, {
      metadata: { namespace: this.#namespace, name: AUTOSCALER_NAME, labels: markOf(spec) },
    });
    const { joinTimeoutSeconds } = policyOf(stored);
    const keys = autoscaledPoolsOf(spec).flatMap(({ taints = [] }) => taints.map(({ key }) => key));
    const startupTaints = [...new Set(keys.filter(isAgentTaint))];
    await hub.apply(
      deployments,
      autoscalerDeployment({
        id: spec.id,
        image,
        joinTimeoutSeconds,
        startupTaints,
        kubeconfigDigest,
      }),
    );
    return image;
  }

  async #remove(recorded: AutoscalerStatus): Promise<void> {
    const { hub, client } = this.#scope;
    await this.#attempt(async () => {
      await deleteAutoscalerNamespace(hub, this.#cluster.spec);
      await revokeMemberAccess(client);
    });
    if (this.#failure) this.#status = recorded;
  }

  async #writeSets(cluster: ProvisionedCluster): Promise<MachineSet[]> {
    const { hub, provider } = this.#scope;
    const isHeld = isReplacingMachines(cluster, this.#shapes);
    const written: MachineSet[] = [];
    for (const pool of this.#hasNamespace ? autoscaledPoolsOf(cluster.spec) : []) {
      await this.#attempt(async () => {
        const template =
          this.#templates.get(pool.name) ?? (await provider.describeNodes(groupOfPool(pool)));
        this.#templates.set(pool.name, template);
        written.push(...(await writeMachineSets(hub, { cluster, pool, template, isHeld })));
      }, `pool ${pool.name}: `);
    }
    return written;
  }

  /** Adds the MachineSets of the pools whose write failed. */
  async #withOtherSets(written: readonly MachineSet[]): Promise<MachineSet[]> {
    if (!this.#failure) return [...written];
    const all = await this.#scope.hub.list(machineSets, { namespace: this.#namespace });
    const pools = new Set(written.map(({ spec }) => spec.pool));
    return [...written, ...all.filter(({ spec }) => !pools.has(spec.pool))];
  }

  /** Undefined if `work` fails. The first failure is the one that status shows. */
  async #attempt<T>(work: () => Promise<T>, subject = ''): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Superseded || this.#scope.signal.aborted) throw error;
      this.#failure ??= truncate(subject + messageOf(error), MAX_MESSAGE_LENGTH);
      return undefined;
    }
  }
}

/** A pool whose MachineSets could not be written keeps the zones that status records. */
function zonesOf(
  { spec, status }: ProvisionedCluster,
  written: readonly MachineSet[],
): AutoscalerStatus['zones'] {
  const recorded = new Map(Object.entries(status?.autoscaler?.zones ?? {}));
  const byPool = Map.groupBy(written, (set) => set.spec.pool);
  return Object.fromEntries(
    autoscaledPoolsOf(spec).map(({ name }) => [
      name,
      byPool.get(name)?.flatMap((set) => set.spec.zone ?? []) ?? recorded.get(name) ?? [],
    ]),
  );
}
