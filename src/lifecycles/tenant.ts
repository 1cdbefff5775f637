import { tenants, type Tenant } from '../api/liqo.ts';
import { digest } from '../digest.ts';
import { liqoFinalizers, liqoLabels, peerOf, type Refusal } from '../domain/liqo.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { listed } from '../domain/text.ts';
import { issuanceVersion, showsIssued } from '../peering/issued.ts';
import { idFault } from '../peering/logins.ts';
import {
  consumerOf,
  issuedTo,
  noncesOf,
  tenantNamespacesOf,
  tenantOf,
} from '../peering/lookups.ts';
import { nonceIn } from '../peering/nonces.ts';
import { siteFor, siteOf, type Site } from '../peering/site.ts';
import type { HubReader, Lifecycle } from './lifecycle.ts';

export interface TenantFacts {
  /** Why it cannot speak for its consumer at all. */
  misplacement?: Refusal;
  condition: 'Active' | 'Cordoned' | 'Drained';
  shakesHands: boolean;
  usesIam: boolean;
  version: string;
}

export const shakesHands = ({ spec }: Tenant): boolean =>
  spec?.authzPolicy !== 'TolerateNoHandshake';

export const conditionOf = ({ spec }: Tenant): TenantFacts['condition'] =>
  spec?.tenantCondition ?? 'Active';

export const tenantLifecycle: Lifecycle<Tenant, TenantFacts | undefined, never> = {
  kind: tenants,
  finalizers: [liqoFinalizers.tenant],
  isDormant: (facts) => facts?.misplacement !== undefined,
  awaitsDate: ({ status }) =>
    status?.renewsAt !== undefined && reportIn(status.conditions)?.state === 'Ready',

  async gather(tenant, hub, home) {
    const consumer = consumerOf(tenant) ?? '';
    const site = await (conditionOf(tenant) === 'Drained'
      ? siteOf(hub, home)
      : siteFor(tenant, { consumer }, hub, home));
    if (!site) return undefined;
    const { namespace } = tenant.metadata;
    const [misplacement, nonces, issued] = await Promise.all([
      misplacementOf(tenant, site, home.member),
      noncesOf(home.member, liqoLabels.nonce, namespace, consumer),
      issuedTo(home.member, { consumer }, namespace),
    ]);
    return {
      misplacement,
      condition: conditionOf(tenant),
      shakesHands: shakesHands(tenant),
      usesIam: site.settings.eks !== undefined,
      version: digest([
        nonces.map(nonceIn).toSorted(),
        await issuanceVersion(hub, site, { consumer }, issued),
      ]),
    };
  },

  async driftIn(tenant, _lookout, { member }) {
    const { metadata, status } = tenant;
    if (!shakesHands(tenant) || reportIn(status?.conditions)?.state !== 'Ready') return undefined;
    const issued = await issuedTo(
      member,
      { consumer: consumerOf(tenant) ?? '' },
      metadata.namespace,
    );
    return showsIssued(status?.authParams, issued)
      ? undefined
      : `issued ${issued?.metadata.resourceVersion}`;
  },

  toStatus: ({ metadata, status }, report, now) => ({
    ...status,
    conditions: conditionsFor(report, status?.conditions, { ...metadata, now }),
  }),

  lastReport: (tenant) => reportIn(tenant.status?.conditions),
};

async function misplacementOf(
  tenant: Tenant,
  site: Site,
  provider: HubReader,
): Promise<Refusal | undefined> {
  const { namespace, name } = tenant.metadata;
  const id = tenant.spec?.clusterID;
  if (!id) {
    return {
      reason: 'InvalidClusterID',
      message: "spec.clusterID is missing; set it to the consumer's cluster ID",
    };
  }
  const fault = id === site.id ? "is this provider's own" : idFault(id);
  if (fault) {
    return {
      reason: 'InvalidClusterID',
      message: `The cluster ID ${id} ${fault}; give the consumer another`,
    };
  }
  if ((peerOf(tenant) ?? id) !== id) {
    return {
      reason: 'WrongLabels',
      message: `Its label ${liqoLabels.peer} differs from spec.clusterID; set it to ${id}`,
    };
  }
  const homes = (await tenantNamespacesOf(provider, id))
    .map(({ metadata }) => metadata.name)
    .toSorted();
  if (!homes.includes(namespace ?? '')) {
    return {
      reason: 'WrongLabels',
      message: `Namespace ${namespace} is not the tenant namespace of ${id}; label it ${liqoLabels.tenantNamespace}=true and ${liqoLabels.peer}=${id}, or move the Tenant`,
    };
  }
  if (homes.length > 1) {
    return {
      reason: 'Ambiguous',
      message: `Namespaces ${listed(homes)} are all labelled for ${id}; take the labels off all but one`,
    };
  }
  const first = (await tenantOf(provider, id, namespace))?.metadata.name ?? name;
  return first === name
    ? undefined
    : {
        reason: 'Duplicate',
        message: `Tenant ${first} already speaks for ${id}; delete one of the two`,
      };
}
