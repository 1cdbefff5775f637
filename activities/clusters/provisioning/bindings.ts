// Gives the owner and the hub their rights in a built cluster, and takes them from earlier credentials.
import { isDeepStrictEqual } from 'node:util';
import { CREDENTIAL_HOLDERS, type CredentialHolder } from '../../../src/api/cluster-access.ts';
import { managedBySlipway } from '../../../src/api/names.ts';
import { bindingNameOf, chooseUser, serialOf } from '../../../src/clusters/access/identities.ts';
import { requestedRotationOf } from '../../../src/clusters/access/requests.ts';
import { required } from '../../../src/common/failures.ts';
import { clusterRoleBindings } from '../../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { issueCertificate } from '../../../src/pki/certificates.ts';
import { RBAC } from '../../../src/runtime/rbac.ts';
import { readKey, type ClusterOnHub } from './credentials.ts';
import { readKubeconfigs, userOf, writeKubeconfigs } from './kubeconfigs.ts';

const ROLE = { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' };
/** On a binding: the last completed rotation, so that a hub which has lost its own record does not repeat it. */
const ROTATION = 'slipway.dev/rotation';

/**
 * Leaves each holder with one stored certificate, whose user is the only one in the holder's binding.
 * The new user is bound before its certificate is stored, and the old one is unbound after that. So
 * wherever this is interrupted, the stored certificates work. Fails with a conflict if it loses a race.
 */
export async function bindCredentials(onHub: ClusterOnHub, client: KubeClient): Promise<void> {
  try {
    await bindCredential(onHub, client, 'owner');
  } finally {
    // Whatever the owner has done to its own binding, the hub's is repaired.
    await bindCredential(onHub, client, 'hub');
  }
}

/**
 * For a cluster that has been restored from a snapshot. Its bindings may name users that were revoked since,
 * so they get the users whose certificates are in use now. `bindCredentials` would issue new ones instead.
 */
export async function bindStoredUsers(onHub: ClusterOnHub, client: KubeClient): Promise<void> {
  const { endpoints } = await readKubeconfigs(onHub);
  for (const holder of CREDENTIAL_HOLDERS) {
    const user = userOf(endpoints[holder]);
    const binding = await client.get(clusterRoleBindings, { name: bindingNameOf(holder) });
    const bound = (binding?.subjects ?? []).map(({ name }) => serialOf(holder, name) ?? 0);
    if (!user || !binding || (serialOf(holder, user) ?? 0) <= Math.max(0, ...bound)) continue;
    const subjects = [{ apiGroup: RBAC, kind: 'User', name: user }];
    await client.replace(clusterRoleBindings, { ...binding, subjects });
  }
}

async function bindCredential(
  onHub: ClusterOnHub,
  client: KubeClient,
  holder: CredentialHolder,
): Promise<void> {
  const name = bindingNameOf(holder);
  let binding = await client.get(clusterRoleBindings, { name });
  const recordedRotation = binding?.metadata.annotations?.[ROTATION];
  if (binding && binding.roleRef.name !== ROLE.name) {
    // A binding's role cannot be changed. Its users have lost their rights, so they do not get them back.
    await client.delete(clusterRoleBindings, binding.metadata);
    binding = undefined;
  }
  async function bind(users: string[], completed: string | undefined): Promise<void> {
    const subjects = [...new Set(users)].map((user) => ({
      apiGroup: RBAC,
      kind: 'User',
      name: user,
    }));
    const isRecorded = completed === binding?.metadata.annotations?.[ROTATION];
    if (isRecorded && isDeepStrictEqual(subjects, binding?.subjects)) return;
    const annotations = completed ? { [ROTATION]: completed } : undefined;
    // The write is conditional, so that one that arrives late cannot bring back a revoked user.
    const resourceVersion = binding?.metadata.resourceVersion ?? ONLY_IF_ABSENT;
    binding = await client.apply(clusterRoleBindings, {
      metadata: { name, labels: managedBySlipway, annotations, resourceVersion },
      roleRef: ROLE,
      subjects,
    });
  }

  const stored = await readKubeconfigs(onHub);
  const storedUser = userOf(stored.endpoints[holder]);
  const boundUsers = (binding?.subjects ?? []).flatMap((subject) =>
    subject.kind === 'User' ? subject.name : [],
  );
  const lastRotation = stored.rotations[holder] ?? recordedRotation;
  const rotation = requestedRotationOf(onHub.cluster, holder) ?? lastRotation;
  const isRotationDue = rotation !== lastRotation;
  const user = chooseUser(holder, { boundUsers, storedUser, isRotationDue, now: Date.now() });
  if (user !== storedUser || rotation !== stored.rotations[holder]) {
    const address = required(stored.endpoints.hub, "the hub's kubeconfig");
    const credentials = await issueCertificate(await readKey(onHub, 'ca'), { commonName: user });
    await bind([...boundUsers, user], lastRotation);
    await writeKubeconfigs(onHub, stored, {
      ...stored,
      endpoints: { ...stored.endpoints, [holder]: { ...address, credentials } },
      rotations: { ...stored.rotations, [holder]: rotation },
    });
  }
  await bind([user], rotation);
}
