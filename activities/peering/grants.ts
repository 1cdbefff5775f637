// A grant on its provider: an entry in the ledger, and a namespace under a quota.
import { isDeepStrictEqual } from 'node:util';
import { labelOf, peeringMarks } from '../../src/api/liqo-names.ts';
import { Stalled } from '../../src/common/failures.ts';
import { omit } from '../../src/common/json.ts';
import { waitFor } from '../../src/common/wait.ts';
import {
  configMaps,
  limitRanges,
  namespaces,
  pods,
  resourceQuotas,
} from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { ObjectKey } from '../../src/kube/objects.ts';
import { workloadNamespaceOf, type Holder } from '../../src/peering/credentials/logins.ts';
import { atLeast, resourcesInQuota, type Resources } from '../../src/peering/grants/grants.ts';
import {
  entryOf,
  ledgerKey,
  readLedger,
  type Grant,
  type Ledger,
} from '../../src/peering/grants/ledger.ts';
import { NODE_SELECTOR } from '../../src/peering/peers/guards.ts';
import { cancellation } from '../runtime/boundary.ts';
import { bindSlice, unbindSlice } from './rights.ts';
import type { Venue } from './step.ts';

/** A quota refuses a pod that does not ask for CPU and memory. */
const DEFAULT_REQUEST = { cpu: '100m', memory: '128Mi' };

/** How long a pod may hold on to what has gone to other slices. */
const MAX_GRACE_SECONDS = 60;

const quotaKey = (holder: Required<Holder>): ObjectKey => ({
  namespace: workloadNamespaceOf(holder),
  name: 'slipway-grant',
});

/** The write is conditional on all that `decide` saw, so two slices never get the same room. */
export const amendLedger = <Outcome extends { grant?: Grant }>(
  { member, site }: Venue,
  holder: Required<Holder>,
  decide: (held: Grant | undefined, ledger: Ledger) => Outcome,
): Promise<Outcome> =>
  retryOnConflict(async () => {
    const ledger = await readLedger(member, site);
    const entry = entryOf(holder);
    const outcome = decide(ledger.grants.get(entry), ledger);
    const { stored } = ledger;
    const json = outcome.grant && JSON.stringify(outcome.grant);
    if (json === stored?.data?.[entry]) return outcome;
    const data = { ...omit(stored?.data ?? {}, entry), ...(json && { [entry]: json }) };
    await (stored
      ? member.replace(configMaps, { ...stored, data })
      : member.create(configMaps, { metadata: ledgerKey(site), data }));
    return outcome;
  });

export async function resourcesInUse(
  provider: KubeClient,
  holder: Required<Holder>,
): Promise<Resources> {
  return resourcesInQuota((await provider.get(resourceQuotas, quotaKey(holder)))?.status?.used);
}

/** The slice gets its rights last, once the quota is in force. */
export async function enforce(
  provider: KubeClient,
  holder: Required<Holder>,
  hard: Record<string, string>,
  nodeSelector: Record<string, string> = {},
): Promise<void> {
  const name = workloadNamespaceOf(holder);
  const existing = await provider.get(namespaces, { name });
  if (existing && labelOf(existing, peeringMarks.grantedTo) !== holder.consumer) {
    throw new Stalled(
      'NameTaken',
      `Namespace ${name} exists and is not this slice's; give the slice another name`,
    );
  }
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`namespace ${name} of an earlier grant is still being deleted`);
  }
  const selector = Object.entries(nodeSelector)
    .map((pair) => pair.join('='))
    .join();
  await provider.apply(namespaces, {
    metadata: {
      name,
      labels: {
        [peeringMarks.grantedTo]: holder.consumer,
        'pod-security.kubernetes.io/enforce': 'baseline',
      },
      annotations: selector ? { [NODE_SELECTOR]: selector } : undefined,
    },
  });
  await Promise.all([
    setQuota(provider, holder, hard),
    provider.apply(limitRanges, {
      metadata: quotaKey(holder),
      spec: { limits: [{ type: 'Container', defaultRequest: DEFAULT_REQUEST }] },
    }),
  ]);
  await bindSlice(provider, holder);
}

async function setQuota(
  provider: KubeClient,
  holder: Required<Holder>,
  hard: Record<string, string>,
): Promise<void> {
  const metadata = quotaKey(holder);
  await provider.apply(resourceQuotas, { metadata, spec: { hard } });
  await waitFor(
    async () => {
      // Admission goes by the status.
      const { spec, status } = (await provider.get(resourceQuotas, metadata)) ?? {};
      return spec !== undefined && isDeepStrictEqual(spec.hard, status?.hard);
    },
    {
      timeoutMs: 20_000,
      signal: cancellation(),
      onTimeout: () =>
        new Error(
          `the quota in namespace ${metadata.namespace} is not in force yet; check kube-controller-manager`,
        ),
    },
  );
}

/** Gives up what the ledger has beyond `resources`, once the quota holds the slice's pods to that. */
export async function lowerGrant(
  venue: Venue,
  holder: Required<Holder>,
  grant: Grant,
): Promise<Grant> {
  const inUse = await resourcesInUse(venue.member, holder);
  const lowered = { ...grant, resources: atLeast(grant.resources, inUse) };
  await amendLedger(venue, holder, (held) => ({ grant: held && lowered }));
  return lowered;
}

/** The slice loses its rights and gets nothing new. Its pods run on, and still count against the offer. */
export async function suspendGrant(venue: Venue, holder: Required<Holder>): Promise<void> {
  const { member } = venue;
  await unbindSlice(member, holder);
  const { spec } = (await member.get(resourceQuotas, quotaKey(holder))) ?? {};
  if (spec?.hard) {
    await setQuota(
      member,
      holder,
      Object.fromEntries(Object.keys(spec.hard).map((name) => [name, '0'])),
    );
  }
  await lowerGrant(venue, holder, { resources: {}, suspended: true });
}

export async function revokeGrant(venue: Venue, holder: Required<Holder>): Promise<void> {
  const { member } = venue;
  await unbindSlice(member, holder);
  const namespace = await member.get(namespaces, { name: workloadNamespaceOf(holder) });
  if (namespace && labelOf(namespace, peeringMarks.grantedTo) === holder.consumer) {
    if (!namespace.metadata.deletionTimestamp) await member.delete(namespaces, namespace.metadata);
    for (const { metadata, spec } of await member.list(pods, {
      namespace: namespace.metadata.name,
    })) {
      const grace = metadata.deletionGracePeriodSeconds ?? spec?.terminationGracePeriodSeconds ?? 0;
      if (grace > MAX_GRACE_SECONDS) {
        await member.delete(pods, metadata, { gracePeriodSeconds: MAX_GRACE_SECONDS });
      }
    }
  }
  await amendLedger(venue, holder, () => ({}));
}
