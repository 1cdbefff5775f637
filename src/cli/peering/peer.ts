import { readFileSync } from 'node:fs';
import { clusters } from '../../api/cluster.ts';
import type { KeyType } from '../../api/peering-settings.ts';
import { peerings, type Peering, type PeeringStatus } from '../../api/peering.ts';
import { reportFromConditions } from '../../api/status.ts';
import { events } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { resourcesFault } from '../../peering/grants/grants.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { follow } from '../hub/follow.ts';
import { fetchTarget } from '../hub/targets.ts';
import { complain, say, table } from '../terminal/output.ts';

interface PeerOptions extends HubOptions {
  name?: string;
  slice?: string[];
  keyType?: KeyType;
  lifetime?: number;
  apiServer?: string;
  caFile?: string;
  proxyUrl?: string;
  wait: boolean;
}

type Slice = NonNullable<Peering['spec']['slices']>[number];

/** Run again for the same two clusters, it changes only what it is given. */
export async function peer(
  consumer: string,
  provider: string,
  options: PeerOptions,
): Promise<void> {
  const { hub } = openHub(options);
  const slices = options.slice?.map(parseSlice) ?? [];
  for (const name of [consumer, provider]) {
    await fetchTarget(hub, { kind: clusters, key: { name } });
  }
  const existing = await between(hub, consumer, provider);
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(
      `Peering ${existing.metadata.name} is being deleted; run this again when it is gone`,
    );
  }
  const kept =
    existing?.spec.slices?.filter(({ name }) => !slices.some((slice) => slice.name === name)) ?? [];
  const spec = {
    consumer,
    provider,
    slices: slices.length > 0 ? [...kept, ...slices] : undefined,
    keyType: options.keyType,
    certificateLifetimeSeconds: options.lifetime,
    apiServer: options.apiServer,
    caData: options.caFile && readFileSync(options.caFile, 'base64'),
    proxyURL: options.proxyUrl,
  };
  const name = existing?.metadata.name ?? options.name ?? `${consumer}-to-${provider}`;
  const { metadata } = existing
    ? await hub.patch(
        peerings,
        { name },
        { metadata: { resourceVersion: existing.metadata.resourceVersion }, spec },
      )
    : await hub.create(peerings, { metadata: { name }, spec } as Peering);
  say(`Peering ${name} ${existing ? 'updated' : 'created'}`);
  if (!options.wait) return;

  const stateOf = (peering: Peering | undefined): string | undefined =>
    peering && peering.status?.observedGeneration === peering.metadata.generation
      ? reportFromConditions(peering.status?.conditions)?.state
      : undefined;
  await follow(hub, peerings, metadata, {
    onMessage: (message) => say(message),
    isDone: (peering) => !peering || !['Progressing', undefined].includes(stateOf(peering)),
  });
  const settled = await fetchTarget(hub, { kind: peerings, key: { name } });
  const rows = credentialRows(settled.status);
  if (rows.length > 0) say(`\nKubeconfigs on ${consumer}\n${table(rows, '  ')}`);
  if (stateOf(settled) !== 'Ready') {
    throw new Error(
      `Peering ${name} is not ready. It stays, and goes on when the cause is mended; to give up, run "slipway unpeer ${name}"`,
    );
  }
}

export async function unpeer(
  first: string,
  provider: string | undefined,
  options: HubOptions & { force?: boolean; wait: boolean },
): Promise<void> {
  const { hub } = openHub(options);
  const peering =
    provider === undefined
      ? await fetchTarget(hub, {
          kind: peerings,
          key: { name: first.replace(/^peerings?\//i, '') },
        })
      : await between(hub, first, provider);
  if (!peering) {
    throw new Error(
      `no Peering has consumer ${first} and provider ${provider}; "slipway status" lists them`,
    );
  }
  const { metadata } = peering;
  const { name, uid } = metadata;
  if (options.force) {
    await hub.patch(peerings, metadata, { metadata: { uid }, spec: { deletionTimeoutSeconds: 0 } });
  }
  await hub.delete(peerings, metadata);
  if (!options.wait) return say(`Peering ${name} is being deleted`);
  await follow(hub, peerings, metadata, {
    onMessage: (message, { reason }) => reason === 'AwaitingCluster' && say(message),
    isDone: (live) => live?.metadata.uid !== uid,
  });
  const fieldSelector = `involvedObject.uid=${uid},reason=LeftBehind`;
  const [leftBehind] =
    (await hub.list(events, { namespace: 'default', fieldSelector }).catch(ignoring(403))) ?? [];
  if (leftBehind?.message) complain(leftBehind.message);
  say(`Peering ${name} is gone`);
}

export const credentialRows = ({ kubeconfigSecret, expiresAt, slices = [] }: PeeringStatus = {}): (
  string | undefined
)[][] =>
  kubeconfigSecret
    ? [
        ['control plane', kubeconfigSecret, expiresAt && `Works until ${expiresAt}`],
        ...slices.map((slice) => [`slice ${slice.name}`, slice.kubeconfigSecret, slice.message]),
      ]
    : [];

async function between(
  hub: KubeClient,
  consumer: string,
  provider: string,
): Promise<Peering | undefined> {
  const all = (await hub.list(peerings)).filter(
    ({ spec }) => spec.consumer === consumer && spec.provider === provider,
  );
  return all.find(({ status }) => status?.consumer) ?? all[0];
}

function parseSlice(text: string): Slice {
  const [name = '', settings = ''] = text.trim().split(/:(.*)/s);
  const pairs = settings
    .split(',')
    .filter((pair) => pair.trim())
    .map((pair) => pair.split(/=(.*)/s, 2).map((part) => part.trim()));
  const given = Object.fromEntries(pairs) as Record<string, string>;
  const { class: sliceClass, ...resources } = given;
  const isWellFormed =
    pairs.every(([key, value]) => key && value) &&
    Object.keys(given).length === pairs.length &&
    !name.includes('=');
  const fault = isWellFormed
    ? resourcesFault(resources)
    : 'must be NAME:cpu=2,memory=4Gi, with each resource once';
  if (fault) throw new Error(`--slice ${JSON.stringify(text)} ${fault}`);
  return { name, class: sliceClass, resources };
}
