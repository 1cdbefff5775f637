// Exchanges a Repository's credentials, or none, for a registry's token.
import { Stalled } from '../../../../common/failures.ts';
import { asRecord, type JsonObject } from '../../../../common/json.ts';
import type { Grant } from '../access/access.ts';
import type { Reply, SourceClient } from '../access/client.ts';
import { checkNoDowngrade, parseURL } from '../access/urls.ts';
import { MIB } from '../limits.ts';
import { shownURL } from '../quoting.ts';

export function jsonIn(body: Buffer, url: URL): JsonObject {
  try {
    return asRecord(JSON.parse(body.toString()));
  } catch {
    throw new Stalled(
      'InvalidSource',
      `${shownURL(url)} does not answer as an OCI registry does; correct the URL`,
    );
  }
}

/** The Authorization header that answers the refusal, if the registry has asked for a token. */
export async function fetchToken(
  client: SourceClient,
  refusal: Reply,
  { name, grant }: { name: string; grant: Grant },
): Promise<string | undefined> {
  const challenge = refusal.header('www-authenticate') ?? '';
  const parameter = (key: string): string | undefined =>
    new RegExp(`[\\s,]${key}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(challenge)?.slice(1).join('');
  const [realm, service] = [parameter('realm'), parameter('service')];
  if (!/(^|,\s*)bearer\s/i.test(challenge) || !realm) return undefined;

  const from = refusal.url;
  const url = parseURL(realm, `the token service of ${shownURL(from)}`, from);
  if (service) url.searchParams.set('service', service);
  url.searchParams.set('scope', `repository:${name}:pull`);
  checkNoDowngrade(from, url);
  // A token service on another host needs a Repository of its own, but still gets the registry's credentials.
  const own = url.origin === from.origin ? grant : await client.access.grantFor(url, from);
  const realmGrant = {
    ...(grant.authorization ? grant : own),
    caBundle: own.repository ? own.caBundle : grant.caBundle,
  };
  const reply = await client.send(url, {
    knownGrant: (to) => (to.href === url.href ? realmGrant : undefined),
  });

  const answer = jsonIn(await reply.read(MIB), url);
  const token = answer.token || answer.access_token;
  if (typeof token === 'string' && /^[!-~]+$/.test(token)) return `Bearer ${token}`;
  throw new Stalled(
    'AuthenticationFailed',
    `${shownURL(url)} gave no token; check the URL and the credentials`,
  );
}
