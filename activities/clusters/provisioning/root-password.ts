// On some platforms the console is the only way into a machine that never joined, so root has a password.
import { randomBytes } from 'node:crypto';
import { encrypt } from 'unixcrypt';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { digest } from '../../../src/common/digest.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { platforms } from '../../providers/index.ts';
import { systemSecretOf, type Place } from './credentials.ts';

export const PASSWORD_KEY = 'password';

/** The claim's, which is never copied into the ProvisionedCluster, or else a random one. */
export async function ensureRootPassword({ hub, cluster }: Place): Promise<void> {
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
    metadata: systemSecretOf(cluster, 'password'),
    data: secretData({ [PASSWORD_KEY]: password }),
  };
  await hub.create(secrets, secret).catch(ignoring(409));
}

export async function readRootPassword({ hub, cluster }: Place): Promise<string | undefined> {
  if (!platforms[cluster.spec.provider].rootPassword) return undefined;
  return secretText(await hub.get(secrets, systemSecretOf(cluster, 'password')), PASSWORD_KEY);
}

/** In the SHA-512 form of /etc/shadow, with a new salt. */
export async function rootPasswordHash(place: Place): Promise<string | undefined> {
  const password = await readRootPassword(place);
  return password && encrypt(password);
}
