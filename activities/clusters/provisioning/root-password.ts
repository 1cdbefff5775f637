// On some platforms the console is the only way into a machine that never joined, so root has a password.
import { randomBytes } from 'node:crypto';
import { encrypt } from 'unixcrypt';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { digest } from '../../../src/common/digest.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { platforms } from '../../providers/index.ts';
import { systemSecretMetadataOf, type ClusterOnHub } from './credentials.ts';

export const PASSWORD_KEY = 'password';

/** Stores the claim's password, or else a random one. The ProvisionedCluster never holds the password. */
export async function ensureRootPassword({ hub, cluster }: ClusterOnHub): Promise<void> {
  const {
    metadata: { namespace },
    spec,
  } = cluster;
  const { rootPassword } = platforms[spec.provider];
  if (!rootPassword) return;
  const claim = await hub.get(clusterClaims, { namespace, name: spec.claim.name });
  const isAsApproved = claim && digest(claim.spec) === spec.claim.specDigest;
  const password =
    (isAsApproved && rootPassword.fromClaim(claim.spec)) || randomBytes(18).toString('base64url');
  const secret = {
    metadata: systemSecretMetadataOf(cluster, 'password'),
    data: secretData({ [PASSWORD_KEY]: password }),
  };
  await hub.create(secrets, secret).catch(ignoring(409));
}

export async function readRootPassword({
  hub,
  cluster,
}: ClusterOnHub): Promise<string | undefined> {
  if (!platforms[cluster.spec.provider].rootPassword) return undefined;
  return secretText(
    await hub.get(secrets, systemSecretMetadataOf(cluster, 'password')),
    PASSWORD_KEY,
  );
}

/** In the SHA-512 form of /etc/shadow, with a new salt. */
export async function readRootPasswordHash(onHub: ClusterOnHub): Promise<string | undefined> {
  const password = await readRootPassword(onHub);
  return password && encrypt(password);
}
