// The Secret in which the hub keeps its token for a joined member.
import { joinedSecretName, KUBECONFIG_KEY, labels, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { secretData, secrets, secretText, type Secret } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode, ignoring } from '../../kube/errors.ts';
import { keyText, type ObjectKey } from '../../kube/objects.ts';
import {
  parseStoredKubeconfig,
  renderKubeconfig,
  type InlineEndpoint,
} from '../../kube/stored-kubeconfig.ts';
import { ACCOUNT, tokenNameOf } from './hub-account.ts';
import type { Undo } from './undo.ts';

/** The tokens that were made for this Secret and may still exist, so that the next command revokes what an interrupted one left. */
const ISSUED_TOKENS = 'slipway.dev/issued-tokens';

/** Every write is conditional, so that of two commands neither revokes the token that the other has stored. */
export class StoredToken {
  readonly key: ObjectKey;
  readonly #hub: KubeClient;
  readonly #cluster: string;
  #secret?: Secret;

  private constructor(hub: KubeClient, cluster: string) {
    this.key = { namespace: SYSTEM_NAMESPACE, name: joinedSecretName(cluster) };
    this.#hub = hub;
    this.#cluster = cluster;
  }

  static async fetch(hub: KubeClient, cluster: string): Promise<StoredToken> {
    const stored = new StoredToken(hub, cluster);
    stored.#secret = await hub.get(secrets, stored.key);
    return stored;
  }

  /** Whether a Secret has the name, and `slipway join` did not create it. */
  get isForeign(): boolean {
    return this.#secret !== undefined && !this.#secret.metadata.labels?.[labels.joined];
  }

  /** Undefined if the Secret is missing or damaged. Joining again repairs both. */
  get endpoint(): InlineEndpoint | undefined {
    try {
      return parseStoredKubeconfig(secretText(this.#secret, KUBECONFIG_KEY) ?? '', this.key.name);
    } catch {
      return undefined;
    }
  }

  get #tokenName(): string | undefined {
    return tokenNameOf(this.endpoint?.credentials.token);
  }

  get #issued(): string[] {
    const recorded = this.#secret?.metadata.annotations?.[ISSUED_TOKENS]?.split(',') ?? [];
    return [...new Set([...recorded, this.#tokenName ?? ''])].filter(Boolean);
  }

  /** Records the name of a token before it is made. */
  async announce(tokenName: string): Promise<void> {
    if (this.#secret) await this.#patch([...this.#issued, tokenName]);
  }

  async store(endpoint: InlineEndpoint, undo: Undo): Promise<void> {
    undo.interrupted.throwIfAborted();
    const before = this.#secret;
    const data = secretData({ [KUBECONFIG_KEY]: renderKubeconfig(this.#cluster, endpoint) });
    undo.add(`Secret ${keyText(this.key)} on the hub`, async () => {
      const live = await this.#hub.get(secrets, this.key);
      if (!live || live.data?.[KUBECONFIG_KEY] !== data[KUBECONFIG_KEY]) return;
      const { resourceVersion } = live.metadata;
      if (!before) return this.#hub.delete(secrets, this.key, { resourceVersion });
      return this.#hub.patch(secrets, this.key, {
        metadata: { resourceVersion },
        data: before.data,
      });
    });
    if (before) return this.#patch(this.#issued, data);
    const metadata = { ...this.key, labels: { [labels.joined]: 'true' } };
    this.#secret = await this.#hub.create(secrets, { metadata, data });
  }

  /** Revokes every token that was made for this Secret, except the one that it holds. */
  async revokeEarlierTokens(member: KubeClient): Promise<void> {
    const earlier = this.#issued.filter((name) => name !== this.#tokenName);
    if (earlier.length === 0) return;
    for (const name of earlier) {
      await member.delete(secrets, { namespace: ACCOUNT.namespace, name });
    }
    const metadata = {
      resourceVersion: this.#secret?.metadata.resourceVersion,
      annotations: { [ISSUED_TOKENS]: null },
    };
    await this.#hub.patch(secrets, this.key, { metadata }).catch(ignoring(409));
  }

  async #patch(issued: string[], data?: Secret['data']): Promise<void> {
    const metadata = {
      resourceVersion: this.#secret?.metadata.resourceVersion,
      annotations: { [ISSUED_TOKENS]: issued.join() },
    };
    this.#secret = await this.#hub
      .patch(secrets, this.key, { metadata, data })
      .catch((error: unknown) => {
        if (!hasCode(error, 409)) throw error;
        throw new Error(`Secret ${keyText(this.key)} was changed meanwhile; run the command again`);
      });
  }
}
