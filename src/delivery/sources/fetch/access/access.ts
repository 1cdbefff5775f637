// Decides who may fetch which URL, and with which credentials.
import { isOpenTo, SYSTEM_NAMESPACE } from '../../../../api/names.ts';
import { repositories, type Repository } from '../../../../api/repository.ts';
import { Stalled } from '../../../../common/failures.ts';
import { secrets, secretText, toBase64, type Secret } from '../../../../kube/builtin.ts';
import type { ObjectReader } from '../../../../runtime/readers.ts';
import type { Sender } from '../../../sync/rights.ts';
import { shownURL } from '../quoting.ts';
import { isLoopback, isUnder, normalURL, segmentsOf } from './urls.ts';

/** The permission for one URL, with what a request for it is sent with. */
export interface Grant {
  /** The name of the Repository. An administrative sender may have none. */
  repository?: string;
  /** The value of the Authorization header. */
  authorization?: string;
  caBundle?: string;
  allowsPlainHTTP: boolean;
}

/** The Repositories that one sender may use, as they were when a fetch began. */
export class Access {
  readonly #hub: ObjectReader;
  readonly #sender: Sender;
  /** The longest prefix comes first. */
  readonly #usable: { prefix: URL; repository: Repository }[];
  readonly #authorizations = new Map<Repository, Promise<string | undefined>>();

  constructor(hub: ObjectReader, sender: Sender, all: Repository[]) {
    this.#hub = hub;
    this.#sender = sender;
    this.#usable = all
      .filter(
        ({ spec }) => sender.isAdministrative || isOpenTo(sender.namespace, spec.allowedNamespaces),
      )
      .flatMap((repository) => {
        const prefix = normalURL(repository.spec.url);
        return prefix ? [{ prefix, repository }] : [];
      })
      .sort(
        (a, b) =>
          segmentsOf(b.prefix).length - segmentsOf(a.prefix).length ||
          (a.repository.metadata.name < b.repository.metadata.name ? -1 : 1),
      );
  }

  static async load(hub: ObjectReader, sender: Sender): Promise<Access> {
    return new Access(hub, sender, await hub.list(repositories));
  }

  /** Throws Stalled if the URL may not be fetched. `from` is the URL whose answer named it. */
  async grantFor(url: URL, from?: URL): Promise<Grant> {
    const { repository } = this.#usable.find(({ prefix }) => isUnder(url, prefix)) ?? {};
    const subject = from ? `${shownURL(from)} leads to ${shownURL(url)}, which` : shownURL(url);
    const { namespace, isAdministrative } = this.#sender;
    if (!repository && !isAdministrative) {
      throw new Stalled(
        'SourceNotAllowed',
        `${subject} is under no Repository that allows namespace ${namespace}; ask an administrator for a Repository whose spec.url is this URL or a prefix of it, with ${namespace} in its spec.allowedNamespaces`,
      );
    }
    const allowsPlainHTTP = isLoopback(url) || repository?.spec.insecureAllowHTTP === true;
    if (url.protocol === 'http:' && !allowsPlainHTTP) {
      throw new Stalled(
        'InsecureURL',
        `${subject} uses plain HTTP; use https://, or have an administrator set spec.insecureAllowHTTP in a Repository for this URL`,
      );
    }
    if (!repository) return { allowsPlainHTTP };
    const reading = this.#authorizations.get(repository) ?? this.#fetchAuthorization(repository);
    this.#authorizations.set(repository, reading);
    return {
      repository: repository.metadata.name,
      authorization: await reading,
      caBundle: repository.spec.caBundle || undefined,
      allowsPlainHTTP,
    };
  }

  async #fetchAuthorization({ metadata, spec }: Repository): Promise<string | undefined> {
    if (!spec.secretRef) return undefined;
    const { name } = spec.secretRef;
    const secret = await this.#hub.get(secrets, { namespace: SYSTEM_NAMESPACE, name });
    const needs = `Repository ${metadata.name} needs Secret ${SYSTEM_NAMESPACE}/${name}`;
    if (!secret) {
      throw new Stalled(
        'SecretNotFound',
        `${needs}, which does not exist; create it, or correct spec.secretRef`,
      );
    }
    const authorization = authorizationIn(secret);
    if (authorization) return authorization;
    throw new Stalled(
      'InvalidCredentials',
      `${needs} to have the keys "username" and "password", or the key "token" with one word in it; correct the Secret`,
    );
  }
}

function authorizationIn(secret: Secret): string | undefined {
  // A Secret that was made from a file usually ends in a line break, and may start with a BOM.
  const read = (key: string): string | undefined =>
    secretText(secret, key)?.replaceAll(/^\uFEFF|\r?\n$/g, '');
  const [username, password, token] = [read('username'), read('password'), read('token')?.trim()];
  const proof = password ?? token;
  if (username !== undefined && proof !== undefined) {
    return `Basic ${toBase64(`${username}:${proof}`)}`;
  }
  return token && /^[!-~]+$/.test(token) ? `Bearer ${token}` : undefined;
}
