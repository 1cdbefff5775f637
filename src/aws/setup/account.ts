// The CloudAccount that goes with the template.
import { cloudAccounts } from '../../api/cloud-account.ts';
import { addonsFor } from './addons.ts';
import { iamNamesOf, type AwsSetup } from './setup.ts';

/** image-builder ends an AMI's name with the time of its build. */
export const imageNameOf = ({ imageOS }: AwsSetup, version: string): string =>
  `capa-ami-${imageOS}-${version}-*`;

export function accountFor(setup: AwsSetup) {
  const { name, namespace, versions, imageOwner, role, endpoint, apiProxyURL } = setup;
  const { slipway, master, worker } = iamNamesOf(setup);
  const partition = role?.trustedPrincipal.split(':')[1];
  return {
    apiVersion: cloudAccounts.apiVersion,
    kind: cloudAccounts.kind,
    metadata: { name },
    spec: {
      provider: 'AWS',
      allowedNamespaces: [namespace],
      credentialsSecretRef: role ? undefined : { name },
      apiProxyURL,
      images: versions.map((version) => ({
        version,
        name: imageNameOf(setup, version),
        owner: imageOwner,
      })),
      externalCloudProvider: true,
      addons: addonsFor(setup),
      backups: setup.backups,
      aws: {
        roleARN: role && `arn:${partition}:iam::${role.accountID}:role/${slipway}`,
        endpoint,
        instanceProfiles: { master, worker },
      },
    },
  };
}
