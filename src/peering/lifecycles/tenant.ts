import { liqoFinalizers, liqoLabels, peerOf, type Refusal } from '../../api/liqo-names.ts';
import { tenants, type Tenant } from '../../api/liqo.ts';
import { reportFromConditions } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { formatList } from '../../common/text.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { idFault } from '../credentials/logins.ts';
import { issuanceVersion, showsIssued } from '../peers/issued.ts';
import { consumerOf, issuedTo, noncesOf, tenantNamespacesOf, tenantOf } from '../peers/lookups.ts';
import { nonceIn } from '../peers/nonces.ts';
import { siteFor, siteOf, type Site } from '../peers/site.ts';

export interface TenantInputs {
  /** Why it cannot speak for its consumer at all. */
  misplacement?: Refusal;
  condition: 'Active' | 'Cordoned' | 'Drained';
  shakesHands: boolean;
  usesIam: boolean;
  version: string;
}

export const shakesHands = ({ spec }: Tenant): boolean =>
  spec?.authzPolicy !== 'TolerateNoHandshake';

export const conditionOf = ({ spec }: Tenant): TenantInputs['condition'] =>
  spec?.tenantCondition ?? 'Active';

export const tenantLifecycle: Lifecycle<Tenant, TenantInputs | undefined, never> = {
  kind: tenants,
  finalizers: [liqoFinalizers.tenant],
  needsNoFinalizer: (inputs) => inputs?.misplacement !== undefined,
  waitsForDate: ({ status }) =>
    status?.renewsAt !== undefined && reportFromConditions(status.conditions)?.state === 'Ready',

  async readInputs(tenant, hub, home) {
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

  async findDrift(tenant, _lookout, { member }) {
    const { metadata, status } = tenant;
    if (!shakesHands(tenant) || reportFromConditions(status?.conditions)?.state !== 'Ready') {
      return undefined;
    }
    const issued = await issuedTo(
      member,
      { consumer: consumerOf(tenant) ?? '' },
      metadata.namespace,
    );
    return showsIssued(status?.authParams, issued)
      ? undefined
      : `issued ${issued?.metadata.resourceVersion}`;
  },

  toStatus: ({ status }) => ({
    ...status,
  }),
};

async function misplacementOf(
  tenant: Tenant,
  site: Site,
  provider: ObjectReader,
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
      message: `Namespaces ${formatList(homes)} are all labelled for ${id}; take the labels off all but one`,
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
