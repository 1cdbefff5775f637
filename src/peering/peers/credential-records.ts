// A credential record is the Secret in which a provider keeps the credential that it issued. It has Liqo's keys.
import { annotationOf, liqoNames, peeringMarks, peerOf } from '../../api/liqo-names.ts';
import type { AuthParams } from '../../api/liqo.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { EksSettings } from '../../api/peering-settings.ts';
import { digest } from '../../common/digest.ts';
import { secretText, type Secret } from '../../kube/builtin.ts';
import { credentialsVersionOf } from '../../members/access/member-clients.ts';
import { fetchResourceVersion, secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import type { Principal } from '../credentials/principals.ts';
import { peerSecrets } from './lookups.ts';
import { credentialSettingsFor, type PeerScope } from './scope.ts';

export const fetchCredentialRecord = (
  provider: ObjectReader,
  { slice }: Principal,
  namespace: string,
): Promise<Secret | undefined> =>
  provider.get(peerSecrets, { namespace, name: liqoNames.issued(slice) });

/** The names of the consumer's slices that have a credential record. */
export async function listSlicesWithCredential(
  provider: ObjectReader,
  consumer: string,
  namespace: string,
): Promise<string[]> {
  const prefix = `${liqoNames.issued()}-`;
  return (await provider.list(peerSecrets, { namespace }))
    .filter((secret) => peerOf(secret) === consumer && secret.metadata.name.startsWith(prefix))
    .map(({ metadata }) => metadata.name.slice(prefix.length));
}

/** Whether the `authParams` of a status hold the credential that is in the record. */
export function matchesRecord(
  authParams: AuthParams | undefined,
  record: Secret | undefined,
): boolean {
  if (authParams?.awsConfig) {
    return authParams.awsConfig.awsAccessKeyID === secretText(record, 'awsAccessKeyID');
  }
  return authParams?.signedCRT !== undefined && authParams.signedCRT === record?.data?.certificate;
}

/** The IAM user that an administrator has listed for a principal. */
export const suppliedUserOf = (
  eks: EksSettings | undefined,
  principal: Principal,
): NonNullable<EksSettings['users']>[number] | undefined =>
  eks?.users?.find(
    ({ consumer, slice }) => consumer === principal.consumer && slice === principal.slice,
  );

/** A digest of everything that goes into a principal's credential, apart from its Tenant or its slice. */
export async function readCredentialFingerprint(
  hub: ObjectReader,
  provider: ObjectReader,
  scope: PeerScope,
  principal: Principal,
  namespace: string,
): Promise<string> {
  const name = suppliedUserOf(scope.settings.eks, principal)?.secretName;
  const [record, suppliedKeyVersion] = await Promise.all([
    fetchCredentialRecord(provider, principal, namespace),
    name && fetchResourceVersion(hub, secretVersions, { namespace: SYSTEM_NAMESPACE, name }),
  ]);
  return digest({
    clusterCredentials: credentialsVersionOf(scope.cluster),
    settings: credentialSettingsFor(scope, principal.consumer),
    suppliedKeyVersion,
    renewalAsked: annotationOf(record, peeringMarks.renewalAsked),
  });
}
