import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import type { VsphereAccount } from '../../../src/api/vsphere-account.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import type { AccountInput, ProviderInput } from '../contract.ts';
import { vsphereAccountOf, vsphereSettings } from './settings.ts';
import type { Vcenter } from './vcenter/client.ts';
import { UntrustedCertificate } from './vcenter/connection.ts';
import { VcenterLogins } from './vcenter/logins.ts';
import { VcenterFault } from './vcenter/shapes.ts';

/** The worker's login, and the settings of the cluster that one step works on. */
export interface VsphereSession extends ProviderInput {
  vcenter: Vcenter;
  access: VsphereAccount;
  /** For asking the vCenter of another account. */
  logins: VcenterLogins;
  settings: ReturnType<typeof vsphereSettings>;
}

/** The faults that no retry can fix: their types, the reason to report, and what to do. */
const PERMANENT_FAULTS: [types: RegExp, reason: string, remedy: string][] = [
  [/^NoPermission$/, 'NotAuthorized', 'grant its user that privilege, then run "slipway retry"'],
  [
    /^(Insufficient\w+|NoDiskSpace|NotEnough\w+|NoCompatibleHost|VmLimitLicense)$/,
    'QuotaExceeded',
    'make room in the resource pool or the datastore, then run "slipway retry"',
  ],
  [
    /^(RuleViolation|GenericDrsFault)$/,
    'QuotaExceeded',
    'DRS found no host for the VM, so make room on one that has no master of this cluster, or turn off the rule that forbids the others, then run "slipway retry"',
  ],
  [
    /^(Invalid(Argument|Name|Datastore\w*|Device\w+|VmConfig)|CannotAccess\w+|Num\w+Supported|MemorySize\w+|NotSupported|DatacenterMismatch|File(AlreadyExists|NotFound|Fault|TooLarge)|CannotCreateFile|GenericVmConfigFault|InvalidRequest)$/,
    'RequestRefused',
    'correct the claim, or fix the cause in vCenter and run "slipway retry"',
  ],
];

/** The server and its certificate come only from the account, so a claim cannot redirect the password. */
export async function logIn(
  { hub, account }: AccountInput,
  logins: VcenterLogins,
): Promise<Pick<VsphereSession, 'vcenter' | 'access'>> {
  const access = vsphereAccountOf(account);
  const read = async (key: string): Promise<string> => {
    const { text } = await readSystemSecret(
      hub,
      { name: access.secretName, key },
      `CloudAccount ${account.metadata.name}`,
    );
    // A Secret that was made from a file may end in a line break, which is not part of the value.
    return text.replace(/^\uFEFF|[\r\n]+$/g, '');
  };
  const { server, thumbprint, caBundle } = access;
  const [username, password] = [await read('username'), await read('password')];
  const vcenter = logins.clientFor({ server, thumbprint, caBundle, username, password });
  return { vcenter, access };
}

export const openSession = async (
  input: ProviderInput,
  logins: VcenterLogins,
): Promise<VsphereSession> => ({
  ...input,
  ...(await logIn(input, logins)),
  logins,
  settings: vsphereSettings(input.cluster.spec),
});

/** Turns a fault that no retry can fix into `Stalled`, with what to do about it. */
export function translateVcenterError(error: unknown, { metadata, spec }: CloudAccount): unknown {
  const account = `CloudAccount ${metadata.name}`;
  if (error instanceof UntrustedCertificate) {
    return new Stalled(
      'CertificateRefused',
      `${error.message}; an administrator must check it, and correct vsphere.thumbprint or vsphere.caBundle of ${account}`,
    );
  }
  if (!(error instanceof VcenterFault)) return error;
  if (error.type === 'InvalidLogin') {
    return new Stalled(
      'CredentialsRefused',
      `vCenter ${spec.vsphere?.server} refused the username or password of ${account}; an administrator must correct Secret ${SYSTEM_NAMESPACE}/${spec.credentialsSecretRef?.name}, or unlock the user and run "slipway retry" a minute later`,
    );
  }
  const message = `on the vCenter of ${account}, ${error.message}`;
  const [, reason, remedy] = PERMANENT_FAULTS.find(([types]) => types.test(error.type)) ?? [];
  return reason ? new Stalled(reason, `${message}; ${remedy}`) : new Error(message);
}
