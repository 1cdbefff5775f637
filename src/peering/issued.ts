// The Secret in which a provider keeps what it issued. It has Liqo's keys.
import type { AuthParams } from '../api/liqo.ts';
import { digest } from '../digest.ts';
import { annotationOf, peeringMarks } from '../domain/liqo.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { secretText, type Secret } from '../kube/builtin.ts';
import { credentialsVersion } from '../kube/members.ts';
import { secretVersions, versionOf, type HubReader } from '../lifecycles/lifecycle.ts';
import type { EksSettings } from '../api/peering-settings.ts';
import type { Holder } from './logins.ts';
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
  hub: HubReader,
  site: Site,
  holder: Holder,
  issued: Secret | undefined,
): Promise<string> {
  const name = suppliedUserOf(site.settings.eks, holder)?.secretName;
  return digest([
    credentialsVersion(site.cluster),
    termsFor(site, holder.consumer),
    name && (await versionOf(hub, secretVersions, { namespace: SYSTEM_NAMESPACE, name })),
    annotationOf(issued, peeringMarks.renewalAsked),
  ]);
}
