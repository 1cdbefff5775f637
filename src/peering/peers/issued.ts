// The Secret in which a provider keeps what it issued. It has Liqo's keys.
import { annotationOf, peeringMarks } from '../../api/liqo-names.ts';
import type { AuthParams } from '../../api/liqo.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { EksSettings } from '../../api/peering-settings.ts';
import { digest } from '../../common/digest.ts';
import { secretText, type Secret } from '../../kube/builtin.ts';
import { credentialsVersionOf } from '../../members/access/member-clients.ts';
import { secretVersions, fetchResourceVersion, type ObjectReader } from '../../runtime/readers.ts';
import type { Holder } from '../credentials/logins.ts';
import { termsFor, type Site } from './site.ts';

/** Whether a status shows what the provider has on record. */
export function showsIssued(shown: AuthParams | undefined, issued: Secret | undefined): boolean {
  if (shown?.awsConfig) {
    return shown.awsConfig.awsAccessKeyID === secretText(issued, 'awsAccessKeyID');
  }
  return shown?.signedCRT !== undefined && shown.signedCRT === issued?.data?.certificate;
}

export const suppliedUserOf = (
  eks: EksSettings | undefined,
  holder: Holder,
): NonNullable<EksSettings['users']>[number] | undefined =>
  eks?.users?.find(({ consumer, slice }) => consumer === holder.consumer && slice === holder.slice);

/** Changes with everything that goes into a holder's credential, apart from its own object. */
export async function issuanceVersion(
  hub: ObjectReader,
  site: Site,
  holder: Holder,
  issued: Secret | undefined,
): Promise<string> {
  const name = suppliedUserOf(site.settings.eks, holder)?.secretName;
  return digest([
    credentialsVersionOf(site.cluster),
    termsFor(site, holder.consumer),
    name &&
      (await fetchResourceVersion(hub, secretVersions, { namespace: SYSTEM_NAMESPACE, name })),
    annotationOf(issued, peeringMarks.renewalAsked),
  ]);
}
