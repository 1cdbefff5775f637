// What a ResourceSlice and a Renew share: an original on the consumer, and its copy on the provider.
import { isDeepStrictEqual } from 'node:util';

import {
  annotationOf,
  destinationOf,
  labelOf,
  liqoAnnotations,
  liqoLabels,
  originOf,
  peerOf,
  type Refusal,
} from '../../api/liqo-names.ts';
import type { Renew, ResourceSlice, Tenant } from '../../api/liqo.ts';
import type { Report } from '../../api/status.ts';
import type { KubeObject } from '../../kube/objects.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import {
  CacheNotSynced,
  type CacheReaders,
  type HostCluster,
  type ObjectReader,
} from '../../runtime/readers.ts';
import { lastReportOf } from '../../runtime/status.ts';
import { providerBehind } from '../peers/link.ts';
import { isTenantNamespace, linkTo, tenantOf } from '../peers/lookups.ts';
import { siteFor, siteOf, type Site } from '../peers/site.ts';

export type Replicated = ResourceSlice | Renew;

export interface OriginalInputs {
  role: 'original';
  /** Why it is not copied. */
  obstacle?: Refusal;
  linkVersion?: string;
}

export async function gatherOriginal(
  original: Replicated,
  hub: ObjectReader,
  home: HostCluster,
): Promise<OriginalInputs | undefined> {
  const provider = destinationOf(original);
  const meant =
    labelOf(original, liqoLabels.destination) ??
    peerOf(original) ??
    (original as ResourceSlice).spec?.providerClusterID;
  if (!(await siteFor(original, { provider: meant }, hub, home))) return undefined;
  const waiting = (reason: string, message: string): OriginalInputs => ({
    role: 'original',
    obstacle: { reason, message },
  });
  if (!provider) {
    return waiting(
      'MissingLabels',
      `It is sent to no provider; label it ${liqoLabels.replication}=true and ${liqoLabels.destination}=${meant ?? "the provider's cluster ID"}`,
    );
  }
  const { namespace } = original.metadata;
  const link = await linkTo(home.member, provider, namespace);
  if (link) return { role: 'original', linkVersion: link.metadata.resourceVersion };
  return waiting(
    'NoIdentity',
    `Namespace ${namespace} has no control-plane kubeconfig for ${provider}; finish the handshake, or move this beside its Identity`,
  );
}

export const hasSameSpec = (a: Replicated, b: Replicated): boolean =>
  isDeepStrictEqual(a.spec ?? {}, b.spec ?? {});

/** `reflects` says whether the original shows all that the copy's status says. */
export async function driftFromCopy<T extends Replicated>(
  lifecycle: Lifecycle<T>,
  original: T,
  caches: CacheReaders,
  home: HostCluster,
  reflects: (copy: T) => boolean | Promise<boolean>,
): Promise<string | undefined> {
  const { name, namespace } = original.metadata;
  const link = await linkTo(home.member, destinationOf(original) ?? '', namespace);
  const site = await siteOf(caches.hub, home);
  if (!link || !site) return undefined;
  let copy: T | undefined;
  try {
    const provider = caches.through(home.cluster, link, providerBehind(site, link));
    copy = await provider.get(lifecycle.kind, {
      name,
      namespace: annotationOf(link, liqoAnnotations.remoteNamespace),
    });
  } catch (error) {
    if (!(error instanceof CacheNotSynced) || !error.isOutage) throw error;
    return lastReportOf(lifecycle, original)?.state === 'NotReady' ? undefined : 'out of reach';
  }
  const isInStep = copy && hasSameSpec(original, copy) && (await reflects(copy));
  return isInStep
    ? undefined
    : `copy ${copy?.metadata.resourceVersion} of ${original.metadata.resourceVersion}`;
}

/** A Slipway provider says which generation it has answered. Liqo does not. */
export const isAnswerCurrent = ({ metadata, status }: Replicated): boolean =>
  (status?.observedGeneration ?? metadata.generation) === metadata.generation;

export const AWAITING_PROVIDER: Report = {
  state: 'Progressing',
  reason: 'AwaitingProvider',
  message: 'Copied to the provider, which has not answered yet',
};

export const consumerOfCopy = (copy: KubeObject): string => originOf(copy) ?? '';

/** The Tenant under which a copy is answered, or why there is none. */
export async function tenantOver(
  copy: Replicated,
  site: Site,
  provider: ObjectReader,
): Promise<{ tenant: Tenant; obstacle?: undefined } | { tenant?: undefined; obstacle: Refusal }> {
  const consumer = consumerOfCopy(copy);
  const { namespace } = copy.metadata;
  const { consumerClusterID = consumer, providerClusterID = site.id } =
    (copy as ResourceSlice).spec ?? {};
  const refused = (reason: string, message: string): { obstacle: Refusal } => ({
    obstacle: { reason, message },
  });
  if (consumerClusterID !== consumer || !(await isTenantNamespace(provider, namespace, consumer))) {
    return refused(
      'WrongConsumer',
      `Its spec.consumerClusterID and its label ${liqoLabels.origin} must both name the tenant of namespace ${namespace}; correct them`,
    );
  }
  if (providerClusterID !== site.id) {
    return refused('WrongProvider', `This provider is ${site.id}; correct spec.providerClusterID`);
  }
  const tenant = await tenantOf(provider, consumer, namespace);
  if (tenant?.status?.tenantNamespace && !tenant.metadata.deletionTimestamp) return { tenant };
  return refused(
    'TenantNotFound',
    `Namespace ${namespace} has no accepted Tenant; finish the handshake first`,
  );
}
