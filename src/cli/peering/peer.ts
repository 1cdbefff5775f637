import { readFileSync } from 'node:fs';
import { clusters } from '../../api/cluster.ts';
import type { KeyType } from '../../api/peering-settings.ts';
import { peerings, type Peering, type PeeringStatus } from '../../api/peering.ts';
import { reportFromConditions, type State } from '../../api/status.ts';
import type { KubeClient } from '../../kube/client.ts';
import { whyInvalidResources } from '../../peering/grants/resources.ts';
import { findOverrideProblem } from '../../peering/peerings/checks.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { follow } from '../hub/follow.ts';
import { printLeftBehind } from '../hub/left-behind.ts';
import { fetchTarget } from '../hub/targets.ts';
import { print, table, type Row } from '../terminal/output.ts';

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

/** If the two clusters already have a Peering, this changes only the settings that were given. */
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
  const existing = await fetchPeering(hub, consumer, provider);
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(
      `Peering ${existing.metadata.name} is being deleted; run this again when it is gone`,
    );
  }
  const otherSlices =
    existing?.spec.slices?.filter(({ name }) => !slices.some((slice) => slice.name === name)) ?? [];
  const spec = {
    consumer,
    provider,
    slices: slices.length > 0 ? [...otherSlices, ...slices] : undefined,
    keyType: options.keyType,
    certificateLifetimeSeconds: options.lifetime,
    apiServer: options.apiServer,
    caData: options.caFile && readFileSync(options.caFile, 'base64'),
    proxyURL: options.proxyUrl,
  };
  // Such an edit would only stall a Peering that works.
  const problem =
    existing?.status?.provider && findOverrideProblem({ spec }, existing.status.provider);
  if (problem) throw new Error(problem.message);
  const name = existing?.metadata.name ?? options.name ?? `${consumer}-to-${provider}`;
  const { metadata } = existing
    ? await hub.patch(
        peerings,
        { name },
        { metadata: { resourceVersion: existing.metadata.resourceVersion }, spec },
      )
    : await hub.create(peerings, { metadata: { name }, spec } as Peering);
  print(`Peering ${name} ${existing ? 'updated' : 'created'}`);
  if (!options.wait) return;

  await follow(hub, peerings, metadata, {
    onMessage: print,
    isDone: (peering) => !peering || hasSettled(peering),
  });
  const settled = await fetchTarget(hub, { kind: peerings, key: { name } });
  const rows = credentialRows(settled.status);
  if (rows.length > 0) print(`\nKubeconfigs on ${consumer}\n${table(rows, '  ')}`);
  if (currentStateOf(settled) !== 'Ready') {
    throw new Error(
      `Peering ${name} is not ready. Slipway keeps it, and continues once the cause is fixed; to give up, run "slipway unpeer ${name}"`,
    );
  }
}

export async function unpeer(
  consumerOrName: string,
  provider: string | undefined,
  options: HubOptions & { force?: boolean; wait: boolean },
): Promise<void> {
  const { hub } = openHub(options);
  const peering =
    provider === undefined
      ? await fetchTarget(hub, {
          kind: peerings,
          key: { name: consumerOrName.replace(/^peerings?\//i, '') },
        })
      : await fetchPeering(hub, consumerOrName, provider);
  if (!peering) {
    throw new Error(
      `no Peering has consumer ${consumerOrName} and provider ${provider}; "slipway status" lists the Peerings`,
    );
  }
  const { metadata } = peering;
  const { name, uid } = metadata;
  if (options.force) {
    await hub.patch(peerings, metadata, { metadata: { uid }, spec: { deletionTimeoutSeconds: 0 } });
  }
  await hub.delete(peerings, metadata);
  if (!options.wait) return print(`Peering ${name} is being deleted`);
  await follow(hub, peerings, metadata, {
    onMessage(message, { reason }) {
      if (reason === 'AwaitingCluster') print(message);
    },
    isDone: (live) => live?.metadata.uid !== uid,
  });
  await printLeftBehind(hub, peering);
  print(`Peering ${name} is gone`);
}

/** Undefined while the status is from an earlier spec. */
const currentStateOf = ({ metadata, status }: Peering): State | undefined =>
  status?.observedGeneration === metadata.generation
    ? reportFromConditions(status?.conditions)?.state
    : undefined;

function hasSettled(peering: Peering): boolean {
  const state = currentStateOf(peering);
  return state !== undefined && state !== 'Progressing';
}

export function credentialRows(status: PeeringStatus | undefined): Row[] {
  if (!status?.kubeconfigSecret) return [];
  const { kubeconfigSecret, expiresAt, slices = [] } = status;
  return [
    ['control plane', kubeconfigSecret, expiresAt && `Works until ${expiresAt}`],
    ...slices.map((slice) => [`slice ${slice.name}`, slice.kubeconfigSecret, slice.message]),
  ];
}

async function fetchPeering(
  hub: KubeClient,
  consumer: string,
  provider: string,
): Promise<Peering | undefined> {
  const all = (await hub.list(peerings)).filter(
    ({ spec }) => spec.consumer === consumer && spec.provider === provider,
  );
  // Of duplicates, only the Peering that is in effect has status.consumer.
  return all.find(({ status }) => status?.consumer) ?? all[0];
}

/** Reads `NAME` or `NAME:cpu=2,memory=4Gi,class=CLASS`. */
export function parseSlice(text: string): Slice {
  const [name, settings] = splitAtFirst(text.trim(), ':');
  const pairs = settings
    .split(',')
    .filter((pair) => pair.trim())
    .map((pair) => splitAtFirst(pair, '=').map((part) => part.trim()));
  const given = Object.fromEntries(pairs) as Record<string, string>;
  const { class: sliceClass, ...resources } = given;
  const isWellFormed =
    pairs.every(([key, value]) => key && value) &&
    Object.keys(given).length === pairs.length &&
    !name.includes('=');
  const problem = isWellFormed
    ? whyInvalidResources(resources)
    : 'must be NAME:cpu=2,memory=4Gi, with each resource once';
  if (problem) throw new Error(`--slice ${JSON.stringify(text)} ${problem}`);
  return { name, class: sliceClass, resources };
}

/** The second part is empty if there is no separator. */
function splitAtFirst(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}
