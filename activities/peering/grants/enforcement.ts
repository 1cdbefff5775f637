// A grant takes effect on its provider as a namespace under a quota.
import { isDeepStrictEqual } from 'node:util';
import { labelOf, peeringMarks } from '../../../src/api/liqo-names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { limitRanges, namespaces, pods, resourceQuotas } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';
import {
  workloadNamespaceOf,
  type SlicePrincipal,
} from '../../../src/peering/credentials/principals.ts';
import { grantOf, type Grant } from '../../../src/peering/grants/ledger.ts';
import { resourcesInQuota } from '../../../src/peering/grants/quota.ts';
import { atLeast, type Resources } from '../../../src/peering/grants/resources.ts';
import { NODE_SELECTOR_ANNOTATION } from '../../../src/peering/preparation/provider-manifests.ts';
import { cancellation } from '../../runtime/boundary.ts';
import type { PeerContext } from '../common/context.ts';
import { bindSlice, unbindSlice } from './bindings.ts';
import { updateLedger } from './ledger.ts';

/** A quota refuses a pod that requests no CPU or memory, so such a pod gets these. */
const DEFAULT_REQUEST = { cpu: '100m', memory: '128Mi' };

/** How long a pod of a deleted slice may keep resources that other slices can already be granted. */
const MAX_GRACE_SECONDS = 60;

const QUOTA_TIMEOUT_MS = 20_000;

const quotaKeyOf = (principal: SlicePrincipal): ObjectKey => ({
  namespace: workloadNamespaceOf(principal),
  name: 'slipway-grant',
});

export async function fetchResourcesInUse(
  provider: KubeClient,
  principal: SlicePrincipal,
): Promise<Resources> {
  const quota = await provider.get(resourceQuotas, quotaKeyOf(principal));
  return resourcesInQuota(quota?.status?.used);
}

/** Creates the slice's namespace and quota. The slice gets its rights last, once the quota is in force. */
export async function enforceGrant(
  provider: KubeClient,
  principal: SlicePrincipal,
  hard: Record<string, string>,
  nodeSelector: Record<string, string> = {},
): Promise<void> {
  const name = workloadNamespaceOf(principal);
  const existing = await provider.get(namespaces, { name });
  if (existing && labelOf(existing, peeringMarks.grantedTo) !== principal.consumer) {
    throw new Stalled(
      'NameTaken',
      `Namespace ${name} exists and does not belong to this slice; give the slice another name`,
    );
  }
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`namespace ${name} of an earlier grant is still being deleted`);
  }
  const selector = Object.entries(nodeSelector)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
  await provider.apply(namespaces, {
    metadata: {
      name,
      labels: {
        [peeringMarks.grantedTo]: principal.consumer,
        'pod-security.kubernetes.io/enforce': 'baseline',
      },
      annotations: selector ? { [NODE_SELECTOR_ANNOTATION]: selector } : undefined,
    },
  });
  await Promise.all([
    setQuota(provider, principal, hard),
    provider.apply(limitRanges, {
      metadata: quotaKeyOf(principal),
      spec: { limits: [{ type: 'Container', defaultRequest: DEFAULT_REQUEST }] },
    }),
  ]);
  await bindSlice(provider, principal);
}

async function setQuota(
  provider: KubeClient,
  principal: SlicePrincipal,
  hard: Record<string, string>,
): Promise<void> {
  const metadata = quotaKeyOf(principal);
  await provider.apply(resourceQuotas, { metadata, spec: { hard } });
  await waitFor(
    async () => {
      // Admission enforces the quota's status, which a controller copies from the spec.
      const { spec, status } = (await provider.get(resourceQuotas, metadata)) ?? {};
      return spec !== undefined && isDeepStrictEqual(spec.hard, status?.hard);
    },
    {
      timeoutMs: QUOTA_TIMEOUT_MS,
      signal: cancellation(),
      onTimeout: () =>
        new Error(
          `the quota in namespace ${metadata.namespace} is not in force yet; check kube-controller-manager`,
        ),
    },
  );
}

/** Lowers the ledger entry to `grant`, but not below what the pods use. The lower quota must already be in force. */
export async function lowerGrant(
  context: PeerContext,
  principal: SlicePrincipal,
  grant: Grant,
): Promise<Grant> {
  const inUse = await fetchResourcesInUse(context.member, principal);
  const lowered = { ...grant, resources: atLeast(grant.resources, inUse) };
  await updateLedger(context, principal, (ledger) => ({
    entry: grantOf(ledger, principal) ? lowered : undefined,
  }));
  return lowered;
}

/** The slice loses its rights and can start nothing new. Its pods keep running, and still count against the offer. */
export async function suspendGrant(context: PeerContext, principal: SlicePrincipal): Promise<void> {
  const { member } = context;
  await unbindSlice(member, principal);
  const quota = await member.get(resourceQuotas, quotaKeyOf(principal));
  if (quota?.spec?.hard) {
    const zeros = Object.fromEntries(Object.keys(quota.spec.hard).map((name) => [name, '0']));
    await setQuota(member, principal, zeros);
  }
  await lowerGrant(context, principal, { resources: {}, suspended: true });
}

/** Deletes the slice's namespace with its workloads, and removes its ledger entry. */
export async function revokeGrant(context: PeerContext, principal: SlicePrincipal): Promise<void> {
  const { member } = context;
  await unbindSlice(member, principal);
  const namespace = await member.get(namespaces, { name: workloadNamespaceOf(principal) });
  if (namespace && labelOf(namespace, peeringMarks.grantedTo) === principal.consumer) {
    if (!namespace.metadata.deletionTimestamp) await member.delete(namespaces, namespace.metadata);
    await limitGracePeriods(member, namespace.metadata.name);
  }
  await updateLedger(context, principal, () => ({ entry: undefined }));
}

async function limitGracePeriods(provider: KubeClient, namespace: string): Promise<void> {
  for (const { metadata, spec } of await provider.list(pods, { namespace })) {
    const grace = metadata.deletionGracePeriodSeconds ?? spec?.terminationGracePeriodSeconds ?? 0;
    if (grace > MAX_GRACE_SECONDS) {
      await provider.delete(pods, metadata, { gracePeriodSeconds: MAX_GRACE_SECONDS });
    }
  }
}
