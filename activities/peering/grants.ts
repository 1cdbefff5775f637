// A grant on its provider: an entry in the ledger, and a namespace under a quota.
import { isDeepStrictEqual } from 'node:util';
import { Stalled } from '../../src/domain/failures.ts';
import { resourcesInQuota, type Resources } from '../../src/domain/grants.ts';
import { omit } from '../../src/domain/json.ts';
import { labelOf, peeringMarks } from '../../src/domain/liqo.ts';
import { configMaps, limitRanges, namespaces, resourceQuotas } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { ObjectKey } from '../../src/kube/objects.ts';
import { NODE_SELECTOR } from '../../src/peering/guards.ts';
import {
  entryOf,
  ledgerKey,
  readLedger,
  type Grant,
  type Ledger,
} from '../../src/peering/ledger.ts';
import { workloadNamespaceOf, type Holder } from '../../src/peering/logins.ts';
import { waitFor } from '../../src/wait.ts';
import { cancellation } from '../boundary.ts';
import { bindSlice, unbindSlice } from './rights.ts';
import type { Venue } from './step.ts';

/** A quota refuses a pod that does not ask for CPU and memory. */
const DEFAULT_REQUEST = { cpu: '100m', memory: '128Mi' };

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
  const metadata = quotaKey(holder);
  await Promise.all([
    provider.apply(resourceQuotas, { metadata, spec: { hard } }),
    provider.apply(limitRanges, {
      metadata,
      spec: { limits: [{ type: 'Container', defaultRequest: DEFAULT_REQUEST }] },
    }),
  ]);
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
          `the quota in namespace ${name} is not in force yet; check kube-controller-manager`,
        ),
    },
  );
  await bindSlice(provider, holder);
}

/** The slice loses its rights. Its pods run on, so its grant still counts against the offer. */
export async function suspendGrant(venue: Venue, holder: Required<Holder>): Promise<void> {
  await unbindSlice(venue.member, holder);
  await amendLedger(venue, holder, (held) => ({
    grant: held && { ...held, suspended: true as const },
  }));
}

export async function revokeGrant(venue: Venue, holder: Required<Holder>): Promise<void> {
  const { member } = venue;
  await unbindSlice(member, holder);
  const namespace = await member.get(namespaces, { name: workloadNamespaceOf(holder) });
  if (
    namespace &&
    !namespace.metadata.deletionTimestamp &&
    labelOf(namespace, peeringMarks.grantedTo) === holder.consumer
  ) {
    await member.delete(namespaces, namespace.metadata);
  }
  await amendLedger(venue, holder, () => ({}));
}
