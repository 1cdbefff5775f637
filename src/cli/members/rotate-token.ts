import type { Cluster } from '../../api/cluster.ts';
import { messageOf, required } from '../../common/failures.ts';
import { waitFor } from '../../common/wait.ts';
import { serviceAccounts } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { uidOf } from '../../kube/objects.ts';
import { fetchMemberEndpointFromHere } from '../hub/member-endpoint.ts';
import { print } from '../terminal/output.ts';
import {
  ACCOUNT,
  issueToken,
  newTokenName,
  tokenNameOf,
  warnOfOtherTokens,
} from './hub-account.ts';
import { tryToken } from './route.ts';
import { StoredToken } from './stored-token.ts';
import { undoingOnFailure } from './undo.ts';

/** An API server remembers for ten seconds that it has accepted a token. */
const REVOCATION_TIMEOUT_MS = 30_000;

/** The old token is revoked only after the new one has been tried and stored, so the hub always has one that works. */
export async function rotateToken(hub: KubeClient, cluster: Cluster): Promise<void> {
  const { name } = cluster.metadata;
  const joinCommand = `"slipway join ${name} --from KUBECONFIG --region ${cluster.spec?.region ?? 'REGION'}"`;
  const stored = await StoredToken.fetch(hub, name);
  const before = stored.endpoint;
  const isJoined = cluster.spec?.secretRef?.name === stored.key.name && !stored.isForeign;
  if (!isJoined || !before || !tokenNameOf(before.credentials.token)) {
    throw new Error(
      `Slipway did not issue the credentials of Cluster ${name}, and so cannot revoke them; run ${joinCommand} to give the hub a token that can be rotated, and then revoke them yourself`,
    );
  }
  const route = await fetchMemberEndpointFromHere(hub, cluster);
  const oldClient = KubeClient.to({ ...route, credentials: before.credentials });
  const account = await oldClient.get(serviceAccounts, ACCOUNT).catch((error: unknown) => {
    throw new Error(
      `cannot use the hub's token for Cluster ${name} from this machine: ${messageOf(error)}; to replace it, delete Secret ${ACCOUNT.namespace}/${tokenNameOf(before.credentials.token)} in the member, and run ${joinCommand}`,
    );
  });
  const accountUID = uidOf(required(account, `ServiceAccount ${ACCOUNT.name}`));

  const token = await undoingOnFailure(async (undo) => {
    const tokenName = newTokenName();
    await stored.announce(tokenName);
    const issued = await issueToken(oldClient, { name: tokenName, accountUID }, undo);
    const credentials = { token: issued.value };
    await tryToken({ ...route, credentials });
    await stored.store({ ...before, credentials }, undo);
    return issued;
  });
  const member = KubeClient.to({ ...route, credentials: { token: token.value } });
  await stored
    .revokeEarlierTokens(member)
    .then(() =>
      untilRefused(
        KubeClient.to({ ...route, checkConnection: undefined, credentials: before.credentials }),
      ),
    )
    .catch((error: unknown) => {
      throw new Error(
        `the hub has a new token for Cluster ${name}, but the old one may still work: ${messageOf(error)}; run the command again`,
      );
    });
  print(`The hub has a new token for Cluster ${name}. The old one no longer works.`);
  await warnOfOtherTokens(member, accountUID, token.name);
}

const untilRefused = (client: KubeClient): Promise<boolean> =>
  waitFor(
    () =>
      client.get(serviceAccounts, ACCOUNT).then(
        () => false,
        (error: unknown) => hasCode(error, 401),
      ),
    {
      timeoutMs: REVOCATION_TIMEOUT_MS,
      onTimeout: () =>
        new Error(
          'its Secret is deleted, so check that the API server has --service-account-lookup',
        ),
    },
  );
