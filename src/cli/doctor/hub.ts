import pLimit from 'p-limit';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusters, stateOf } from '../../api/cluster.ts';
import type { Kind } from '../../api/kind.ts';
import { crdNameOf } from '../../api/kinds.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { messageOf } from '../../common/failures.ts';
import { recordsIn, valueAt } from '../../common/json.ts';
import { countOf, formatList } from '../../common/text.ts';
import { minorOf } from '../../common/versions.ts';
import { crdOf } from '../../install/crd.ts';
import { fetchKindOwnership, type KindOwnership } from '../../install/installed-crds.ts';
import { policies } from '../../install/policies/index.ts';
import { ownRoles, SERVICE_ACCOUNT } from '../../install/roles.ts';
import { crds } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { LONGEST_HEARTBEAT_MS } from '../../members/health/failover-clock.ts';
import { watcherLeases } from '../../members/health/watcher-leases.ts';
import type { Role } from '../../runtime/rbac.ts';
import { joinPresent } from '../terminal/output.ts';
import { runCheck, HOW_TO_INSTALL, type CheckResult } from './check.ts';

/** Older versions lack CEL functions that the CRDs use. */
const OLDEST_MINOR = 31;
const MAX_SILENCE_MS = 5 * 60_000;
const MAX_HEARTBEAT_AGE_MS = 3 * LONGEST_HEARTBEAT_MS;

export async function checkHub(
  hub: KubeClient,
): Promise<{ results: CheckResult[]; hasCurrentCrds: boolean }> {
  let ownership: KindOwnership | undefined;
  const server = await runCheck('Hub', async () => {
    const version = await hub.version().catch((error: unknown) => {
      throw new Error(
        `${messageOf(error)}; check that the hub is running, and that --kubeconfig or KUBECONFIG points to it`,
      );
    });
    if (minorOf(version) < OLDEST_MINOR) {
      throw new Error(`the hub runs ${version}; upgrade it to v1.${OLDEST_MINOR} or later`);
    }
    ownership = await fetchKindOwnership(hub);
    return `${version} at ${hub.endpoint.server}`;
  });
  if (!ownership) return { results: [server], hasCurrentCrds: false };
  const { ours, foreignGroups } = ownership;
  const results = await Promise.all([
    runCheck('CRDs', () => checkCrds(hub, ours, foreignGroups)),
    runCheck('Policies', () => checkPolicies(hub, foreignGroups)),
    runCheck('Rights', () => checkRights(hub, foreignGroups)),
  ]);
  if (results[0].isWell) results.push(await runCheck('Watcher', () => checkWatcher(hub, ours)));
  return { results: [server, ...results], hasCurrentCrds: results[0].isWell };
}

async function checkCrds(hub: KubeClient, kinds: Kind[], foreignGroups: string[]): Promise<string> {
  const schemaOf = (crd: unknown): string =>
    digest(recordsIn(valueAt(crd, 'spec', 'versions'))[0]?.schema ?? null);
  const stored = await Promise.all(kinds.map((kind) => hub.get(crds, { name: crdNameOf(kind) })));
  const stale = kinds.filter((kind, index) => schemaOf(stored[index]) !== schemaOf(crdOf(kind)));
  if (stale.length > 0) {
    throw new Error(
      `these CRDs are missing or belong to another release: ${formatList(stale.map(({ kind }) => kind))}; ${HOW_TO_INSTALL}`,
    );
  }
  const current = `${kinds.length} CRDs are up to date`;
  if (foreignGroups.length === 0) return current;
  return `${current}, and another product serves ${formatList(foreignGroups)}`;
}

async function checkPolicies(hub: KubeClient, foreignGroups: string[]): Promise<string> {
  const missing = new Set<string>();
  const wanted = policies(foreignGroups);
  for (const manifest of wanted) {
    const resource = await hub.discover(manifest);
    if (!resource || !(await hub.get(resource, manifest.metadata))) {
      missing.add(manifest.metadata.name);
    }
  }
  if (missing.size > 0) {
    throw new Error(
      `these policies or their bindings are missing: ${formatList([...missing])}; ${HOW_TO_INSTALL}`,
    );
  }
  const names = new Set(wanted.map(({ metadata }) => metadata.name));
  return `${names.size} admission policies are installed`;
}

async function checkRights(hub: KubeClient, foreignGroups: string[]): Promise<string> {
  const user = `system:serviceaccount:${SERVICE_ACCOUNT.namespace}:${SERVICE_ACCOUNT.name}`;
  const needed = ownRoles(foreignGroups).flatMap(rightsIn);
  const answers = await pLimit(8).map(needed, (resourceAttributes) =>
    hub.send<{ status: { allowed: boolean } }>({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { spec: { user, resourceAttributes } },
    }),
  );
  const lacking = needed
    .filter((_, index) => !answers[index]?.status.allowed)
    .map(
      ({ verb, resource, subresource }) => `${verb} ${joinPresent([resource, subresource], '/')}`,
    );
  if (lacking.length > 0) {
    throw new Error(`${user} may not ${formatList(lacking)}; ${HOW_TO_INSTALL}`);
  }
  return `${user} has all ${countOf(needed.length, 'right')} that it needs`;
}

/** Each verb on each resource of a role, as the attributes of a SubjectAccessReview. */
function rightsIn({ metadata: { namespace }, rules }: Role) {
  return rules.flatMap(({ apiGroups: [group], resources, resourceNames, verbs }) =>
    resources.flatMap((path) => {
      const [resource, subresource] = path.split('/');
      const name = resourceNames?.[0];
      return verbs.map((verb) => ({ verb, namespace, group, resource, subresource, name }));
    }),
  );
}

/**
 * The watcher cannot be asked directly, so this looks for work that it should have done. It would
 * have renewed its Lease, set a silent member Offline, and started the workflow of a new object.
 */
async function checkWatcher(hub: KubeClient, ours: Kind[]): Promise<string> {
  const fleet = ours.includes(clusters) ? await hub.list(clusters) : [];
  const claims = ours.includes(clusterClaims) ? await hub.list(clusterClaims) : [];
  const isOld = (time: string | undefined, maxAgeMs = MAX_SILENCE_MS): boolean =>
    time !== undefined && Date.now() - Date.parse(time) > maxAgeMs;
  const leases = await hub.list(watcherLeases, { namespace: SYSTEM_NAMESPACE });
  const hasNoWatcher = leases.every(({ spec }) => isOld(spec?.renewTime));
  const neglected = [
    ...fleet.filter(
      (cluster) =>
        stateOf(cluster) === 'Approved' &&
        (hasNoWatcher || isOld(cluster.status?.lastKeepAliveTime, MAX_HEARTBEAT_AGE_MS)),
    ),
    ...[...fleet, ...claims].filter(
      ({ metadata, status }) => !status?.workflowId && isOld(metadata.creationTimestamp),
    ),
  ];
  if (neglected.length > 0) {
    throw new Error(
      `no watcher has handled ${formatList(neglected.map(({ metadata }) => metadata.name))} lately; start "slipway watcher", or read its log`,
    );
  }
  return `the watcher has kept up with ${countOf(fleet.length, 'member')} and ${countOf(claims.length, 'claim')}`;
}
