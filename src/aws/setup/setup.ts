/** What an administrator chooses for one team's account on AWS. */
export interface AwsSetup {
  /** The CloudAccount's name, from which all other names come. */
  name: string;
  /** The hub namespace whose claims may use the account. */
  namespace: string;
  versions: string[];
  /** image-builder's name for the operating system, such as `ubuntu-24.04`. */
  imageOS: string;
  imageOwner: string;
  /** If set, the workers sign in as `trustedPrincipal` and assume a role in `accountID`. Otherwise Slipway is an IAM user. */
  role?: { trustedPrincipal: string; accountID: string };
  hasServiceBalancers: boolean;
  hasEksPeering: boolean;
  /** An existing bucket for the account's backups. */
  backups?: { bucket: string; region: string };
  endpoint?: string;
  apiProxyURL?: string;
}

/** IAM takes names of 64 characters, and `iamNamesOf` adds 16. */
export const MAX_NAME_LENGTH = 48;

/** The names are fixed, so that the CloudAccount needs no output of the stack. */
export const iamNamesOf = ({ name }: AwsSetup) => ({
  /** Also the name of the stack. */
  slipway: `slipway-${name}`,
  machine: `slipway-${name}-machine`,
  master: `slipway-${name}-master`,
  worker: `slipway-${name}-worker`,
  backups: `slipway-${name}-backups`,
  storage: `slipway-${name}-storage`,
});

/** Where the hub keeps the manifest of the storage driver's access key. */
export const storageKeyOf = ({ name }: AwsSetup) => ({
  name: `${name}-storage-key`,
  key: 'manifest.yaml',
});
