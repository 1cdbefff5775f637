// What a provider has granted. A consumer can write the status of its copies, so that is never trusted.
import type { ResourceSlice } from '../../api/liqo.ts';
import { configMaps, type ConfigMap } from '../../kube/builtin.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Holder } from '../credentials/logins.ts';
import type { Site } from '../peers/site.ts';
import { decideGrant, DEFAULT_RESOURCES, type GrantDecision, type Resources } from './grants.ts';

export interface Grant {
  resources: Record<string, string>;
  /** The slice has lost its rights, but its pods may still be running. */
  suspended?: true;
}

export interface Ledger {
  stored?: ConfigMap;
  grants: Map<string, Grant>;
}

export const ledgerKey = ({ settings }: Site): ObjectKey => ({
  namespace: settings.namespace,
  name: 'slipway-grants',
});

/** A cluster ID has no dot. */
export const entryOf = ({ consumer, slice }: Required<Holder>): string => `${consumer}.${slice}`;

export const slicesGrantedTo = ({ grants }: Ledger, consumer: string): string[] =>
  [...grants.keys()]
    .filter((entry) => entry.startsWith(`${consumer}.`))
    .map((entry) => entry.slice(consumer.length + 1));

export async function readLedger(provider: ObjectReader, site: Site): Promise<Ledger> {
  const stored = await provider.get(configMaps, ledgerKey(site));
  const entries = Object.entries(stored?.data ?? {});
  return {
    stored,
    grants: new Map(entries.map(([entry, json]) => [entry, JSON.parse(json) as Grant])),
  };
}

export const offerOf = ({ cluster, settings }: Site): Resources => ({
  ...cluster.status?.allocatable,
  ...settings.offer,
});

type SliceClass = NonNullable<Site['settings']['classes']>[number];

/** Undefined for a class that is some other controller's. */
export function classOf({ settings }: Site, { spec }: ResourceSlice): SliceClass | undefined {
  const name = spec?.class || 'default';
  return (
    settings.classes?.find((known) => known.name === name) ??
    (name === 'default' ? { name } : undefined)
  );
}

export function decideOn(
  site: Site,
  slice: ResourceSlice,
  holder: Required<Holder>,
  ledger: Ledger,
  inUse?: Resources,
): GrantDecision {
  const { defaults, max = {} } = classOf(site, slice) ?? {};
  return decideGrant({
    asked: slice.spec?.resources ?? {},
    defaults: { ...DEFAULT_RESOURCES, ...defaults },
    max,
    offer: offerOf(site),
    others: [...ledger.grants]
      .filter(([entry]) => entry !== entryOf(holder))
      .map(([, { resources }]) => resources),
    inUse,
  });
}
