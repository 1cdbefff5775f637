// Reads the parts of a Peering from its two clusters. This is the same whether Slipway or Liqo answers there.
import { annotationOf, peeringMarks } from '../../api/liqo-names.ts';
import { namespaceMaps } from '../../api/liqo-offloading.ts';
import {
  identities,
  resourceSlices,
  type Identity,
  type ResourceSlice,
  type Tenant,
} from '../../api/liqo.ts';
import type { Peer } from '../../api/peering-settings.ts';
import type { Peering } from '../../api/peering.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { secretText, type Secret } from '../../kube/builtin.ts';
import { keyText } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { workloadNamespaceOf } from '../credentials/principals.ts';
import {
  fetchControlPlaneIdentity,
  fetchKubeconfigSecret,
  fetchTenant,
  listOriginals,
  sliceIdentityKeyOf,
} from '../peers/lookups.ts';
import type { PeerRole } from '../peers/scope.ts';
import { isOwnNamespaceMap, placementByMap, type Placement } from '../slices/placement.ts';

export type PeerReaders = Record<PeerRole, Peer & { member: ObjectReader }>;

export interface ObservedPart {
  /** A digest of the fields that the Peering acts on or reports. It is stored in `status.observedMembers`. */
  fingerprint: string;
}

export interface ObservedTenant extends ObservedPart {
  tenant?: Tenant;
}

export interface ObservedIdentity extends ObservedPart {
  identity?: Identity;
  /** Whether the kubeconfig exists and has the Identity's current certificate. */
  isKubeconfigCurrent: boolean;
}

export interface ObservedSlice {
  name: string;
  slice?: ResourceSlice;
  /** As `namespace/name`. */
  kubeconfigSecret?: string;
  /** Whether the kubeconfig exists and names the slice's workload namespace, if the provider gave one. */
  isKubeconfigCurrent: boolean;
  /** Set if the consumer runs Liqo. Otherwise the slice's own workflow has put this into its status. */
  placement?: Placement;
  /** Set once the Peering has tried the slice of a consumer that runs Liqo. */
  trial?: Report;
}

export interface ObservedSlices extends ObservedPart {
  /** One for each slice in the Peering's spec. */
  slices: ObservedSlice[];
}

export async function observeTenant({ consumer, provider }: PeerReaders): Promise<ObservedTenant> {
  const tenant = await fetchTenant(provider.member, consumer.clusterID);
  const fingerprint = digest({
    ...versionFieldsOf(tenant),
    readiness: readinessOf(tenant),
    authParams: tenant?.status?.authParams,
    tenantNamespace: tenant?.status?.tenantNamespace,
  });
  return { tenant, fingerprint };
}

export async function observeIdentity({
  consumer,
  provider,
}: PeerReaders): Promise<ObservedIdentity> {
  const identity = await fetchControlPlaneIdentity(consumer.member, provider.clusterID);
  const secret = identity && (await fetchKubeconfigSecret(consumer.member, identity));
  return {
    identity,
    isKubeconfigCurrent: kubeconfigContains(secret, identity?.spec?.authParams?.signedCRT),
    fingerprint: digest({
      ...versionFieldsOf(identity),
      readiness: readinessOf(identity),
      kubeconfig: secret?.data,
    }),
  };
}

export async function observeSlices(
  readers: PeerReaders,
  { spec }: Peering,
): Promise<ObservedSlices> {
  const { consumer, provider } = readers;
  const placementOf = consumer.answeredBy === 'Liqo' ? await fetchPlacements(readers) : undefined;
  const originals = await listOriginals(consumer.member, resourceSlices, provider.clusterID);
  const slices = await Promise.all(
    (spec.slices ?? []).map(async ({ name }): Promise<ObservedSlice> => {
      const slice = originals.find(({ metadata }) => metadata.name === name);
      const identity = slice && (await consumer.member.get(identities, sliceIdentityKeyOf(slice)));
      const secret = identity && (await fetchKubeconfigSecret(consumer.member, identity));
      return {
        name,
        slice,
        kubeconfigSecret: secret && keyText(secret.metadata),
        isKubeconfigCurrent: kubeconfigContains(
          secret,
          annotationOf(identity, peeringMarks.workloadNamespace),
        ),
        placement: placementOf?.(name),
      };
    }),
  );
  return withFingerprint(slices);
}

export const withFingerprint = (slices: ObservedSlice[]): ObservedSlices => ({
  slices,
  fingerprint: digest(slices.map(sliceFieldsOf)),
});

/** Reads them from the provider, because Liqo's CRD on the consumer has no field for a slice's namespace. */
async function fetchPlacements({
  consumer: { clusterID: consumer },
  provider: { member, answeredBy },
}: PeerReaders): Promise<(slice: string) => Placement> {
  if (answeredBy === 'Liqo') {
    const maps = (await member.list(namespaceMaps)).filter((map) =>
      isOwnNamespaceMap(map, consumer),
    );
    return (slice) => {
      const name = workloadNamespaceOf({ consumer, slice });
      return placementByMap(
        { consumer, slice },
        maps.find(({ metadata }) => metadata.name === name),
      );
    };
  }
  const namespace = (await fetchTenant(member, consumer))?.metadata.namespace;
  const copies = namespace ? await member.list(resourceSlices, { namespace }) : [];
  return (slice) => ({
    namespace: copies.find(({ metadata }) => metadata.name === slice)?.status?.namespace,
  });
}

/** The credential is left out, so that the renewal of a slice's certificate does not wake the Peering. */
function sliceFieldsOf({
  name,
  slice,
  kubeconfigSecret,
  isKubeconfigCurrent,
  placement,
}: ObservedSlice): object {
  const { conditions, resources, namespace, phase, reason, message } = slice?.status ?? {};
  return {
    name,
    kubeconfigSecret,
    isKubeconfigCurrent,
    placement,
    ...versionFieldsOf(slice),
    conditions,
    resources,
    namespace,
    phase,
    reason,
    message,
  };
}

const versionFieldsOf = (object: Tenant | Identity | ResourceSlice | undefined): object => ({
  uid: object?.metadata.uid,
  generation: object?.metadata.generation,
  deletionTimestamp: object?.metadata.deletionTimestamp,
  observedGeneration: object?.status?.observedGeneration,
});

/** The Peering quotes the Ready condition of a part only while that part is not Ready. */
function readinessOf(object: Tenant | Identity | undefined): Report | 'Ready' | undefined {
  const report = reportFromConditions(object?.status?.conditions);
  return report?.state === 'Ready' ? 'Ready' : report;
}

/** Without `text`, the kubeconfig only has to exist. */
function kubeconfigContains(secret: Secret | undefined, text: string | undefined): boolean {
  const kubeconfig = secretText(secret, 'kubeconfig');
  return kubeconfig !== undefined && (text === undefined || kubeconfig.includes(text));
}
