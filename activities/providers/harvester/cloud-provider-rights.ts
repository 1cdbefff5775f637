// The roles of the ServiceAccount with which a cluster's cloud provider and storage driver call Harvester.
import { CLOUD_PROVIDER_RIGHTS } from '../../../src/api/harvester-rights.ts';
import { belongsTo, markOf } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { clusterRoleBindings, roleBindings, serviceAccounts } from '../../../src/kube/builtin.ts';
import { hasCode, ignoring } from '../../../src/kube/errors.ts';
import type { KubeObject, ObjectKey, Resource } from '../../../src/kube/objects.ts';
import { RBAC } from '../../../src/runtime/rbac.ts';
import { candidateNamesOf, nameTaken, type GuestCluster } from './marks.ts';
import type { HarvesterSession } from './session.ts';

export const clusterRoles: Resource<KubeObject & { rules?: object[] }> = {
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
};

export function accessKeysOf({ target: namespace }: HarvesterSession, guest: GuestCluster) {
  const { unique: name } = candidateNamesOf(guest, 'cloud-provider');
  return {
    /** The ServiceAccount, and the RoleBinding for the cloud provider. */
    account: { namespace, name },
    storageBinding: { namespace, name: `${name}-storage` },
    token: { namespace, name: `${name}-token` },
    /** The ClusterRole and its binding. */
    clusterWide: { name },
  };
}

/** Creates the object with the cluster's mark, unless it exists. Stalls if it exists without that mark. */
export async function ensureMarked<T extends KubeObject>(
  { client }: HarvesterSession,
  guest: GuestCluster,
  resource: Resource<T>,
  object: NoInfer<T>,
): Promise<T> {
  const present = await client.get(resource, object.metadata);
  if (present && !belongsTo(guest, present)) throw nameTaken(present, resource.kind);
  const metadata = { ...object.metadata, labels: markOf(guest) };
  return present ?? client.create(resource, { ...object, metadata });
}

export async function ensureCloudProviderRights(
  harvester: HarvesterSession,
  guest: GuestCluster,
): Promise<void> {
  const { client } = harvester;
  const { account, storageBinding, clusterWide } = accessKeysOf(harvester, guest);
  const { inTargetNamespace, everywhere: rules } = CLOUD_PROVIDER_RIGHTS;
  const bind = (resource: typeof roleBindings, metadata: ObjectKey, name: string) =>
    ensureMarked(harvester, guest, resource, {
      metadata,
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    });

  // The binding of any other role goes first, so that no failure below can leave it in place.
  await removeWideBinding(harvester, guest);
  await bind(roleBindings, account, inTargetNamespace.cloudProvider);
  await bind(roleBindings, storageBinding, inTargetNamespace.storageDriver);

  const grantReads = async (): Promise<void> => {
    await ensureMarked(harvester, guest, clusterRoles, { metadata: clusterWide, rules });
    await client.patch(clusterRoles, clusterWide, { rules });
    await bind(clusterRoleBindings, clusterWide, clusterWide.name);
  };
  // The cloud provider and recent drivers work without these, so the identity need not be able to grant them.
  await grantReads().catch(ignoring(403));
}

/** Brings the rights of credentials that a cluster already has up to date, whatever its spec asks for now. */
export async function updateIssuedRights(
  harvester: HarvesterSession,
  guest: GuestCluster,
): Promise<void> {
  if (await checkHasAccount(harvester, guest)) await ensureCloudProviderRights(harvester, guest);
}

async function checkHasAccount(harvester: HarvesterSession, guest: GuestCluster): Promise<boolean> {
  const { account } = accessKeysOf(harvester, guest);
  // The identity of a cluster without a cloud provider need not be able to read ServiceAccounts.
  return belongsTo(
    guest,
    await harvester.client.get(serviceAccounts, account).catch(ignoring(403)),
  );
}

/** Release 0.3.0 bound one of Harvester's roles in every namespace. */
async function removeWideBinding(harvester: HarvesterSession, guest: GuestCluster): Promise<void> {
  const { client } = harvester;
  const { storageBinding, clusterWide } = accessKeysOf(harvester, guest);
  try {
    const present = await client.get(clusterRoleBindings, clusterWide);
    if (present && belongsTo(guest, present) && present.roleRef.name !== clusterWide.name) {
      await client.delete(clusterRoleBindings, present.metadata);
    }
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    // The storage binding is made after this step and before the account. Only 0.3.0 made an account without it.
    const mayRemain =
      (await checkHasAccount(harvester, guest)) &&
      !(await client.get(roleBindings, storageBinding));
    if (!mayRemain) return;
    throw new Stalled(
      'NotAuthorized',
      `ClusterRoleBinding ${clusterWide.name} on Harvester may still give this cluster rights in every namespace; allow the identity to get and delete it, then run "slipway retry"`,
    );
  }
}
