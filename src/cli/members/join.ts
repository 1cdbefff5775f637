import { clusters, stateOf, type Cluster } from '../../api/cluster.ts';
import { messageOf } from '../../common/failures.ts';
import { fromBase64 } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { keyText } from '../../kube/objects.ts';
import { loadOperatorKubeconfig } from '../../kube/operator-kubeconfig.ts';
import { fetchObservedIdentity } from '../../members/access/endpoints.ts';
import { recordDecision } from '../approval/record.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { print, printError } from '../terminal/output.ts';
import {
  ensureAccount,
  issueToken,
  listTokens,
  newTokenName,
  warnOfOtherTokens,
} from './hub-account.ts';
import {
  planRegistration,
  register,
  untilProbed,
  type ClusterOptions,
  type Registration,
} from './registration.ts';
import { chooseRoute, readAuthority, type RouteChoice } from './route.ts';
import { StoredToken } from './stored-token.ts';
import { undoingOnFailure, type Undo } from './undo.ts';

interface JoinOptions extends HubOptions, ClusterOptions {
  from: string;
  fromContext?: string;
  certificateAuthority?: string;
  approve?: boolean;
}

/** Registers a cluster with credentials made for the hub. The operator's own credentials are never stored. */
export async function join(name: string, options: JoinOptions): Promise<void> {
  const { hub } = openHub(options);
  const from = loadOperatorKubeconfig({ kubeconfig: options.from, context: options.fromContext });
  const member = KubeClient.to(from.endpoint);
  const failInMember = (error: unknown): never => {
    throw new Error(`cannot join the cluster in ${options.from}: ${messageOf(error)}`);
  };
  const observed = await fetchObservedIdentity(member).catch(failInMember);

  // Nothing is created in the member until the hub is known to accept the rest.
  const registration = await planRegistration(hub, name, observed, options);
  const stored = await StoredToken.fetch(hub, name);
  if (stored.isForeign) {
    throw new Error(
      `Secret ${keyText(stored.key)} exists and was not created by "slipway join", so it will not be overwritten; choose another name for the Cluster`,
    );
  }
  const route = {
    ...hubRouteOf(registration, stored),
    from: { ...from.endpoint, proxyURL: from.ownProxyURL },
    ca: options.certificateAuthority && readAuthority(options.certificateAuthority),
  };
  if (!(route.server ?? route.from.server).startsWith('https://')) {
    failInMember('the hub needs an https:// address; pass that of the API server with --server');
  }

  const { registered, accountUID, token } = await undoingOnFailure(async (undo) => {
    const access = await createAccess(member, stored, route, undo).catch(failInMember);
    await stored.store(access.endpoint, undo);
    const written = await register(hub, registration, undo);
    if (!access.isProven) {
      printError(`This machine cannot reach ${route.server}. Waiting for the hub to try it.`);
      await untilProbed(hub, written, undo.interrupted).catch(failInMember);
    }
    return { ...access, registered: written };
  });
  await stored.revokeEarlierTokens(member);
  await warnOfOtherTokens(member, accountUID, token.name);
  if (hasInlineCredentials(registration.existing)) {
    printError(
      `Cluster ${name} no longer holds inline credentials. Slipway cannot revoke them, so do that yourself.`,
    );
  }

  const state = stateOf(registered);
  if (state === 'Pending' || state === 'Rejected') {
    if (!options.approve) {
      return print(
        `Cluster ${name} is registered and ${state}. Approve it with: slipway approve cluster/${name}`,
      );
    }
    await recordDecision(hub, { kind: clusters, key: { name } }, { answer: 'Approved' });
  }
  print(`Cluster ${name} is registered and approved`);
}

const hasInlineCredentials = (cluster: Cluster | undefined): boolean =>
  Boolean(cluster?.spec?.certData || cluster?.spec?.token);

function hubRouteOf(
  { wanted, existing }: Registration,
  stored: StoredToken,
): Omit<RouteChoice, 'from'> {
  const { apiServer, caData, proxyURL } = existing?.spec ?? {};
  const server = wanted.spec?.apiServer;
  const earlier = hasInlineCredentials(existing)
    ? { ca: caData && fromBase64(caData) }
    : stored.endpoint;
  return { server, proxyURL, earlier: server === apiServer ? earlier : undefined };
}

/** Keeps the token that the hub has, unless it was revoked. */
async function createAccess(
  member: KubeClient,
  stored: StoredToken,
  route: RouteChoice,
  undo: Undo,
) {
  const accountUID = await ensureAccount(member, undo);
  const valid = await listTokens(member, accountUID);
  let token = valid.find(({ value }) => value === stored.endpoint?.credentials.token);
  if (!token) {
    const name = newTokenName();
    await stored.announce(name);
    token = await issueToken(member, { name, accountUID }, undo);
  }
  return { accountUID, token, ...(await chooseRoute(route, token)) };
}
