import type { PlatformName } from '../../src/clusters/platform.ts';
import { Stalled } from '../../src/common/failures.ts';
import type { AccountInput, PlatformClient, Provider, ProviderInput } from './contract.ts';
import { platforms } from './index.ts';

/** A worker's clients for all platforms. Each client is created when it is first needed. */
export class PlatformClients {
  readonly #clients = new Map<PlatformName, Promise<PlatformClient>>();

  /** Runs `work` with the provider of the cluster's platform. */
  async withProvider<T>(
    input: ProviderInput,
    work: (provider: Provider) => Promise<T>,
  ): Promise<T> {
    const client = await this.#clientFor(input.cluster.spec.provider);
    return client.withProvider(input, async (provider) => {
      await checkSamePlatform(input, provider);
      return work(provider);
    });
  }

  async probeAccount(input: AccountInput): Promise<string> {
    const client = await this.#clientFor(input.account.spec.provider);
    return client.probeAccount(input);
  }

  async close(): Promise<void> {
    const clients = await Promise.all(this.#clients.values());
    for (const client of clients) await client.close?.();
  }

  #clientFor(name: PlatformName): Promise<PlatformClient> {
    const client = this.#clients.get(name) ?? platforms[name].createClient();
    this.#clients.set(name, client);
    return client;
  }
}

/** On another server the cluster would look deleted, and its teardown would look complete. */
async function checkSamePlatform({ cluster }: ProviderInput, provider: Provider): Promise<void> {
  const { metadata, spec, status } = cluster;
  if (!status?.platformID || status.platformID === (await provider.identify?.())) return;
  throw new Stalled(
    'PlatformChanged',
    `cluster ${metadata.name} is not on the ${spec.provider} that its credentials now lead to; an administrator must correct CloudAccount ${spec.accountName} or its Secret, or if the platform was rebuilt, remove status.platformID and run "slipway retry"`,
  );
}
