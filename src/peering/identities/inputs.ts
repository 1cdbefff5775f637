import { annotationOf, peeringMarks } from '../../api/liqo-names.ts';
import type { Identity } from '../../api/liqo.ts';
import { KEY_TYPES } from '../../api/peering-settings.ts';
import { reportFromConditions } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { keyText } from '../../kube/objects.ts';
import {
  fetchResourceVersion,
  secretVersions,
  type CacheReaders,
  type HostCluster,
  type ObjectReader,
} from '../../runtime/readers.ts';
import { keySecretName } from '../credentials/key-store.ts';
import { fetchControlPlaneIdentity, fetchKubeconfigSecret } from '../peers/lookups.ts';
import { fetchScopeIfAllowed } from '../peers/scope.ts';
import { fetchRenews, isRenewalRequested } from './renewal.ts';

export interface IdentityInputs {
  /** `spec.clusterID`. */
  providerID?: string;
  type?: NonNullable<Identity['spec']>['type'];
  /** `spec.namespace`. */
  remoteNamespace?: string;
  hasApiServer: boolean;
  /** Whether `spec.authParams` has a certificate or an IAM access key. */
  hasCredential: boolean;
  /** Another control-plane Identity for the same provider that takes precedence, as `namespace/name`. */
  duplicateOf?: string;
  workloadNamespace?: string;
  isRenewalRequested: boolean;
  /** A digest of the credentials in the Identity's Renews. Absent if no Renew has an answer. */
  renewalsFingerprint?: string;
  /** A digest of the versions of the Secrets that hold the consumer's private keys. */
  keysFingerprint: string;
}

export async function readIdentityInputs(
  identity: Identity,
  hub: ObjectReader,
  host: HostCluster,
): Promise<IdentityInputs | undefined> {
  const { clusterID, type, namespace: remoteNamespace, authParams } = identity.spec ?? {};
  const scope = await fetchScopeIfAllowed(identity, { role: 'provider', clusterID }, hub, host);
  if (!scope) return undefined;
  const [active, { permanent, oneOff }, ...keyVersions] = await Promise.all([
    clusterID && type === 'ControlPlane'
      ? fetchControlPlaneIdentity(host.reader, clusterID)
      : undefined,
    fetchRenews(host.reader, identity),
    ...[undefined, ...KEY_TYPES].map((keyType) =>
      fetchResourceVersion(host.reader, secretVersions, {
        namespace: scope.settings.namespace,
        name: keySecretName(keyType),
      }),
    ),
  ]);
  const renewals = [permanent?.status?.authParams, oneOff?.status?.authParams];
  return {
    providerID: clusterID,
    type,
    remoteNamespace,
    hasApiServer: Boolean(authParams?.apiServer),
    hasCredential: Boolean(authParams?.signedCRT ?? authParams?.awsConfig),
    duplicateOf:
      active && active.metadata.uid !== identity.metadata.uid
        ? keyText(active.metadata)
        : undefined,
    workloadNamespace: annotationOf(identity, peeringMarks.workloadNamespace),
    isRenewalRequested: isRenewalRequested(identity),
    renewalsFingerprint: renewals.some(Boolean) ? digest(renewals) : undefined,
    keysFingerprint: digest(keyVersions),
  };
}

/** A Ready Identity has drifted if its kubeconfig was edited or deleted, or its permanent Renew is gone. */
export async function findIdentityDrift(
  identity: Identity,
  _caches: CacheReaders,
  { reader: member }: HostCluster,
): Promise<string | undefined> {
  if (reportFromConditions(identity.status?.conditions)?.state !== 'Ready') return undefined;
  const [secret, { permanent }] = await Promise.all([
    fetchKubeconfigSecret(member, identity),
    fetchRenews(member, identity),
  ]);
  const kubeconfig = secret?.data?.kubeconfig;
  const isKubeconfigIntact =
    kubeconfig !== undefined && digest(kubeconfig) === annotationOf(secret, peeringMarks.digest);
  const lacksRenew = identity.spec?.type === 'ControlPlane' && !permanent;
  if (isKubeconfigIntact && !lacksRenew) return undefined;
  return digest({ kubeconfigVersion: secret?.metadata.resourceVersion, lacksRenew });
}
