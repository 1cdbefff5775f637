import pLimit from 'p-limit';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusters, stateOf } from '../../api/cluster.ts';
import type { Kind } from '../../api/kind.ts';
import { crdNameOf } from '../../api/kinds.ts';
import { digest } from '../../common/digest.ts';
import { messageOf } from '../../common/failures.ts';
import { recordsIn, valueAt } from '../../common/json.ts';
import { countOf, formatList } from '../../common/text.ts';
import { minorOf } from '../../common/versions.ts';
import { crdOf } from '../../install/crd.ts';
import { fetchKindOwnership } from '../../install/installed-crds.ts';
import { policies } from '../../install/policies.ts';
import { ownRoles, SERVICE_ACCOUNT } from '../../install/roles.ts';
import { crds } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { runCheck, INSTALL, type CheckResult } from './check.ts';

/** For the CEL functions in the CRDs. */
const OLDEST_MINOR = 31;
const SILENCE_MS = 5 * 60_000;

export async function checkHub(
  hub: KubeClient,
): Promise<{ findings: CheckResult[]; hasAccounts: boolean }> {
  let division: Awaited<ReturnType<typeof fetchKindOwnership>> | undefined;
  const server = await runCheck('Hub', async () => {
    const version = await hub.version().catch((error: unknown) => {
      throw new Error(`${messageOf(error)}; check that it is up, and --kubeconfig or KUBECONFIG`);
    });
    if (minorOf(version) < OLDEST_MINOR) {
      throw new Error(`it is ${version}; upgrade it to v1.${OLDEST_MINOR} or later`);
    }
    division = await fetchKindOwnership(hub);
    return `${version} at ${hub.endpoint.server}`;
  });
  if (!division) return { findings: [server], hasAccounts: false };
  const { ours, foreignGroups } = division;
  const findings = await Promise.all([
    runCheck('CRDs', () => checkCrds(hub, ours, foreignGroups)),
    runCheck('Policies', () => checkPolicies(hub, foreignGroups)),
    runCheck('Rights', () => checkRights(hub, foreignGroups)),
  ]);
  if (findings[0].isWell) findings.push(await runCheck('Watcher', () => checkWatcher(hub, ours)));
  return { findings: [server, ...findings], hasAccounts: findings[0].isWell };
}

async function checkCrds(hub: KubeClient, kinds: Kind[], foreignGroups: string[]): Promise<string> {
  const schemaOf = (crd: unknown): string =>
    digest(recordsIn(valueAt(crd, 'spec', 'versions'))[0]?.schema ?? null);
  const stored = await Promise.all(kinds.map((kind) => hub.get(crds, { name: crdNameOf(kind) })));
  const stale = kinds.filter((kind, index) => schemaOf(stored[index]) !== schemaOf(crdOf(kind)));
  if (stale.length > 0) {
    throw new Error(
      `missing, or of another release: ${formatList(stale.map(({ kind }) => kind))}; ${INSTALL}`,
    );
  }
  return `${kinds.length} are current${foreignGroups.length > 0 ? `, and ${formatList(foreignGroups)} is another product's` : ''}`;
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
  if (missing.size > 0) throw new Error(`missing: ${formatList([...missing])}; ${INSTALL}`);
  return `${wanted.length / 2} are bound`;
}

async function checkRights(hub: KubeClient, foreignGroups: string[]): Promise<string> {
  const user = `system:serviceaccount:${SERVICE_ACCOUNT.namespace}:${SERVICE_ACCOUNT.name}`;
  const needed = ownRoles(foreignGroups).flatMap(({ metadata: { namespace }, rules }) =>
    (rules as Record<string, string[] | undefined>[]).flatMap(
      ({ apiGroups = [], resources = [], resourceNames = [], verbs = [] }) =>
        resources.flatMap((path) => {
          const [resource, subresource] = path.split('/');
          return verbs.map((verb) => ({
            verb,
            path,
            attributes: {
              verb,
              namespace,
              group: apiGroups[0],
              resource,
              subresource,
              name: resourceNames[0],
            },
          }));
        }),
    ),
  );
  const answers = await pLimit(8).map(needed, ({ attributes }) =>
    hub.send<{ status: { allowed: boolean } }>({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
      body: { spec: { user, resourceAttributes: attributes } },
    }),
  );
  const lacking = needed
    .filter((_, index) => !answers[index]?.status.allowed)
    .map(({ verb, path }) => `${verb} ${path}`);
  if (lacking.length > 0) throw new Error(`${user} may not ${formatList(lacking)}; ${INSTALL}`);
  return `${user} has all ${countOf(needed.length, 'right')} that it needs`;
}

/** A watcher shows only in what it causes. It would have taken a silent member Offline. */
async function checkWatcher(hub: KubeClient, ours: Kind[]): Promise<string> {
  const fleet = ours.includes(clusters) ? await hub.list(clusters) : [];
  const claims = ours.includes(clusterClaims) ? await hub.list(clusterClaims) : [];
  const isOld = (time: string | undefined): boolean =>
    time !== undefined && Date.now() - Date.parse(time) > SILENCE_MS;
  const neglected = [
    ...fleet.filter(
      (cluster) => stateOf(cluster) === 'Approved' && isOld(cluster.status?.lastKeepAliveTime),
    ),
    ...[...fleet, ...claims].filter(
      ({ metadata, status }) => !status?.workflowId && isOld(metadata.creationTimestamp),
    ),
  ];
  if (neglected.length > 0) {
    throw new Error(
      `nothing has looked at ${formatList(neglected.map(({ metadata }) => metadata.name))} for 5 minutes; start "slipway watcher", or read its log`,
    );
  }
  return `of ${countOf(fleet.length, 'member')} and ${countOf(claims.length, 'claim')}, none is neglected`;
}
