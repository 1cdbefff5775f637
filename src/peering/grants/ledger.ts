// The ledger is the ConfigMap in which a provider records its grants. A consumer can write the status of
// its copies, so the provider trusts only the ledger.
import { z } from 'zod';
import { Stalled } from '../../common/failures.ts';
import { parseStoredJson } from '../../common/stored-json.ts';
import { configMaps, type ConfigMap } from '../../kube/builtin.ts';
import { keyText, type ObjectKey } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { SlicePrincipal } from '../credentials/principals.ts';
import type { PeerScope } from '../peers/scope.ts';

const grantSchema = z.object({
  resources: z.record(z.string(), z.string()),
  /** The slice has lost its rights, but its pods may still be running. */
  suspended: z.literal(true).optional(),
});

export type Grant = z.output<typeof grantSchema>;

export interface Ledger {
  /** Absent until the provider has granted something. */
  configMap?: ConfigMap;
  grants: ReadonlyMap<string, Grant>;
}

export const ledgerKeyOf = ({ settings }: PeerScope): ObjectKey => ({
  namespace: settings.namespace,
  name: 'slipway-grants',
});

/** A cluster ID has no dot, so the name is unambiguous. */
export const entryNameOf = ({ consumer, slice }: SlicePrincipal): string => `${consumer}.${slice}`;

/** Each change of the ledger makes the watcher check every slice, and all those checks read the same cached ConfigMap. */
const parsed = new WeakMap<ConfigMap, Ledger['grants']>();

export async function fetchLedger(provider: ObjectReader, scope: PeerScope): Promise<Ledger> {
  const key = ledgerKeyOf(scope);
  const configMap = await provider.get(configMaps, key);
  const place = `ConfigMap ${keyText(key)} in Cluster ${scope.cluster.metadata.name}`;
  const grants = (configMap && parsed.get(configMap)) ?? parseGrants(configMap?.data, place);
  if (configMap) parsed.set(configMap, grants);
  return { configMap, grants };
}

function parseGrants(data: ConfigMap['data'], place: string): Ledger['grants'] {
  const remedy = 'correct or remove that key, then run "slipway retry"';
  return new Map(
    Object.entries(data ?? {}).map(([entry, json]) => [
      entry,
      parseStoredJson(json, grantSchema, { source: `key ${entry} of ${place}`, remedy }),
    ]),
  );
}

/** For the watcher, which leaves it to the workflow to report a damaged entry. */
export const fetchLedgerIfReadable = (
  provider: ObjectReader,
  scope: PeerScope,
): Promise<Ledger | undefined> =>
  fetchLedger(provider, scope).catch((error: unknown) => {
    if (!(error instanceof Stalled)) throw error;
    return undefined;
  });

export const grantOf = ({ grants }: Ledger, principal: SlicePrincipal): Grant | undefined =>
  grants.get(entryNameOf(principal));

/** The resources that a slice may use. Undefined if it has no grant, or the grant is suspended. */
export const usableResourcesOf = (grant: Grant | undefined): Grant['resources'] | undefined =>
  grant?.suspended ? undefined : grant?.resources;

export const otherGrantsOf = ({ grants }: Ledger, principal: SlicePrincipal): Grant[] =>
  [...grants].filter(([entry]) => entry !== entryNameOf(principal)).map(([, grant]) => grant);

export const slicesGrantedTo = ({ grants }: Ledger, consumer: string): string[] =>
  [...grants.keys()]
    .filter((entry) => entry.startsWith(`${consumer}.`))
    .map((entry) => entry.slice(consumer.length + 1));
