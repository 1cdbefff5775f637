// The CloudAccount that goes with the template.
import { cloudAccounts } from '../../api/cloud-account.ts';
import { toYaml } from '../../kube/yaml.ts';
import { addonSecretOf, iamNamesOf, SECRET_ADDONS, type AwsSetup } from './setup.ts';

const STORAGE_CLASS = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'gp3', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: 'ebs.csi.aws.com',
  volumeBindingMode: 'WaitForFirstConsumer',
  allowVolumeExpansion: true,
  parameters: { type: 'gp3', encrypted: 'true' },
};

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
      addons: [
        ...SECRET_ADDONS.map((addon) => ({ name: addon, secretRef: addonSecretOf(setup, addon) })),
        { name: 'storage-class', manifest: toYaml(STORAGE_CLASS) },
      ],
      aws: {
        roleARN: role && `arn:${partition}:iam::${role.accountID}:role/${slipway}`,
        endpoint,
        instanceProfiles: { master, worker },
      },
    },
  };
}
