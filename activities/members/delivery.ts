import type { Cluster } from '../../src/api/cluster.ts';
import { distributions, type Distribution, type ObjectRef } from '../../src/api/distribution.ts';
import {
  DELIVERED,
  notAllowed,
  planDelivery,
  type Step,
  type Verdict,
  type Verdicts,
} from '../../src/domain/delivery-plan.ts';
import { inventoryBefore, refKey } from '../../src/domain/delivery-status.ts';
import { messageOf, Stalled, Superseded } from '../../src/domain/failures.ts';
import { isSecret, refOf } from '../../src/domain/render.ts';
import { count, truncate } from '../../src/domain/text.ts';
import { retryOnConflict, UnreachableError } from '../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../src/kube/objects.ts';
import { distributionLifecycle, objectsOf, toMember } from '../../src/lifecycles/distribution.ts';
import { observe } from '../../src/lifecycles/lifecycle.ts';
import { workflowIdOf, type Ticket } from '../../temporal/contract.ts';
import { cancellation } from '../boundary.ts';
import type { Dependencies } from '../dependencies.ts';
import { statusSaying } from '../hub/lifecycle.ts';
import { standing } from '../hub/standing.ts';
import { applyOwned, removeOwned, resourceOf, type Owner } from './owned-objects.ts';
import { NotYet } from './refusals.ts';

/** One revision of a Distribution, with what to do about it on each cluster. */
interface Job {
  ticket: Ticket;
  objects: Manifest[];
  /** Everything that an earlier revision may have delivered. */
  delivered: ObjectRef[];
  /** The clusters that it may have delivered them to. */
  holders: string[];
  plan: Map<string, Step>;
  fleet: Map<string, Cluster>;
}

/** About as long as a request is in flight, so an answer this old is still a live one. */
const FLEET_FRESH_MS = 100;
const FIRST_TRY_MS = 2000;
/** For this long after it fails to answer, a member is left out of first tries. */
const SUSPICION_MS = 15_000;
const SUSPECT: Verdict = {
  outcome: 'Retrying',
  reason: 'Unreachable',
  message: 'The cluster did not answer a moment ago',
};

export function deliveryActivities(dependencies: Dependencies) {
  const unansweredAt = new Map<string, number>();

  async function attempt(job: Job, name: string, signal: AbortSignal): Promise<Verdict> {
    try {
      const verdict = await carryOut(dependencies, job, name, signal);
      unansweredAt.delete(name);
      return verdict;
    } catch (error) {
      if (error instanceof UnreachableError) unansweredAt.set(name, Date.now());
      return verdictOn(error);
    }
  }

  return {
    /** A quick first try on every cluster at once. What comes back as Retrying is the caller's to retry. */
    async syncMembers(ticket: Ticket): Promise<Verdicts> {
      const job = await prepare(dependencies, ticket);
      const deadline = AbortSignal.timeout(FIRST_TRY_MS);
      const verdicts = [...job.plan].map(async ([name, step]): Promise<[string, Verdict]> => {
        const isSuspect = Date.now() - (unansweredAt.get(name) ?? 0) < SUSPICION_MS;
        if (isSuspect && step.action !== 'none') return [name, SUSPECT];
        return [name, await attempt(job, name, deadline)];
      });
      return Object.fromEntries(await Promise.all(verdicts));
    },

    /** A patient try on one cluster. It fails when another try may help, so that Temporal retries. */
    async syncMember(ticket: Ticket, name: string): Promise<Verdict> {
      const verdict = await attempt(await prepare(dependencies, ticket), name, cancellation());
      if (verdict.outcome === 'Retrying') throw new Error(verdict.message);
      return verdict;
    },
  };
}

/** Plans from live objects, and records what is about to be delivered before any of it is. */
function prepare(
  { hub, fleet: liveFleet, adminNamespaces }: Dependencies,
  ticket: Ticket,
): Promise<Job> {
  return retryOnConflict(async () => {
    const [distribution, fleet] = await Promise.all([
      standing(hub, distributionLifecycle, ticket),
      liveFleet.recent(FLEET_FRESH_MS),
    ]);
    await checkInputs(distribution, fleet, ticket);
    const { metadata, spec, status } = distribution;
    const { namespace = '', deletionTimestamp } = metadata;
    const objects = deletionTimestamp ? [] : objectsOf(distribution);
    const { objects: delivered = [], clusters: holders = [] } = status?.inventory ?? {};
    const plan = planDelivery(
      {
        namespace,
        isAdministrative: adminNamespaces.includes(namespace),
        spec: deletionTimestamp ? { targets: {} } : spec,
        objects,
        holders,
      },
      fleet.map((cluster) => toMember(cluster, namespace)),
    );

    const receivers = [...plan].flatMap(([name, { action }]) =>
      action === 'deliver' ? [name] : [],
    );
    const inventory = inventoryBefore(
      { objects: objects.map(refOf), clusters: receivers },
      status?.inventory,
    );
    if (inventory) {
      const message = `Delivering to ${count(receivers.length, 'cluster')}`;
      const saying = statusSaying(
        { state: 'Progressing', reason: 'Delivering', message },
        distribution,
        ticket,
      );
      await hub.replace(
        distributions,
        { ...distribution, status: { ...saying, inventory } },
        'status',
      );
    }
    const byName = new Map(fleet.map((cluster) => [cluster.metadata.name, cluster]));
    return { ticket, objects, delivered, holders, plan, fleet: byName };
  });
}

/** Verdicts are stored under the ticket's inputs, so they must come from the same Clusters. */
async function checkInputs(
  distribution: Distribution,
  fleet: KubeObject[],
  ticket: Ticket,
): Promise<void> {
  const { inputs } = await observe(distributionLifecycle, distribution, {
    get: () => Promise.resolve(undefined),
    list: <T>() => Promise.resolve(fleet as T[]),
  });
  if (inputs !== ticket.inputs) throw new Superseded();
}

async function carryOut(
  { members, lastWritten, adminNamespaces }: Dependencies,
  job: Job,
  name: string,
  signal: AbortSignal,
): Promise<Verdict> {
  const { ticket, objects, delivered } = job;
  const step = job.plan.get(name);
  const cluster = job.fleet.get(name);
  if (step?.action === 'none') return step.verdict;
  if (!step || !cluster) throw new Superseded();

  const client = await members.of(cluster).catch((error: unknown) => {
    // The Cluster is at fault, not the Distribution, and the monitor is about to take it offline.
    throw new NotYet('ClusterUnusable', `Cluster ${name} cannot be used: ${messageOf(error)}`);
  });
  const member = client.until(signal);
  const owner: Owner = {
    id: workflowIdOf(ticket),
    isNewHere: !job.holders.includes(name),
    lastWritten,
    // Also when an administrator delivers first: the namespace's own team may come later.
    restricts: (namespace) =>
      !adminNamespaces.includes(namespace) && cluster.spec?.ownerNamespace !== ticket.namespace,
  };
  if (step.action !== 'deliver') {
    await removeOwned(
      member,
      owner,
      step.action === 'remove' ? delivered : delivered.filter(isSecret),
    );
    return step.verdict;
  }
  for (const object of step.confined ? objects : []) {
    if ((await resourceOf(member, object)).namespaced) continue;
    throw new Stalled(
      'NotAllowed',
      notAllowed(
        `${object.kind} ${object.metadata.name} is cluster-scoped`,
        ticket.namespace ?? '',
      ),
    );
  }
  const applied = new Set<string | undefined>();
  for (const object of objects) applied.add(await applyOwned(member, owner, object));
  const wanted = new Set(objects.map(refOf).map(refKey));
  await removeOwned(
    member,
    owner,
    delivered.filter((ref) => !wanted.has(refKey(ref))),
    applied,
  );
  return DELIVERED;
}

function verdictOn(error: unknown): Verdict {
  if (error instanceof Superseded) throw error;
  const message = truncate(messageOf(error), 1000);
  if (error instanceof Stalled) return { outcome: 'Refused', reason: error.reason, message };
  if (error instanceof NotYet) return { outcome: 'Retrying', reason: error.reason, message };
  return {
    outcome: 'Retrying',
    reason: error instanceof UnreachableError ? 'Unreachable' : 'MemberError',
    message,
  };
}
