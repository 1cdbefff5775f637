import { messageOf, Stalled } from '../common/failures.ts';
import { truncate } from '../common/text.ts';

const THROTTLED = /^(RequestLimitExceeded|Throttling(Exception)?|TooManyRequestsException)$/;
const BAD_CREDENTIALS =
  /^(AuthFailure|InvalidClientTokenId|SignatureDoesNotMatch|InvalidSignatureException|IncompleteSignature|UnrecognizedClientException|ExpiredToken(Exception)?|CredentialsProviderError)$/;

/** The errors that no retry can fix: their codes, the reason to report, and what to do. */
const PERMANENT_ERRORS: [codes: RegExp, reason: string, remedy: string][] = [
  [
    BAD_CREDENTIALS,
    'CredentialsRefused',
    "correct the account's credentials, and check that the region is enabled for it",
  ],
  [
    /^(UnauthorizedOperation|AccessDenied(Exception)?|OptInRequired|Blocked|OperationNotPermitted|AuthFailure\.ServiceLinkedRoleCreationNotPermitted)$/,
    'NotAuthorized',
    'grant the account that right, then run "slipway retry"',
  ],
  [
    /(LimitExceeded(Exception)?|^TooMany\w+|^MaxSpotInstanceCountExceeded|^InsufficientFreeAddressesInSubnet)$/,
    'QuotaExceeded',
    'raise that quota or free some of it, then run "slipway retry"',
  ],
  [
    /^(InvalidParameter\w*|InvalidKeyPair\.\w+|InvalidAMIID\.\w+|InvalidBlockDeviceMapping|InvalidConfigurationRequest\w*|Unsupported\w*|ValidationError|IdempotentParameterMismatch)$/,
    'RequestRefused',
    'correct the claim or the account',
  ],
];

/** AWS's code for an error from `translateAwsError`. It is empty for any other error. */
export const awsCodeOf = (error: unknown): string =>
  error instanceof Error && typeof error.cause === 'string' ? error.cause : '';

export const isThrottling = (error: unknown): boolean =>
  error instanceof Error && THROTTLED.test(error.name);

/** The result names the call, holds nothing of the request, and has AWS's code as its `cause`. */
export function translateAwsError(error: unknown, call: string, account: string): Error {
  const { name = 'Error', Code: code = name } = error as { name?: string; Code?: string };
  // AWS's message about a bad signature repeats the signed request, with its session token.
  const detail = BAD_CREDENTIALS.test(code)
    ? ''
    : `: ${truncate(messageOf(error), 400).replace(/\.$/, '')}`;
  const message = `AWS ${call} failed for CloudAccount ${account} with ${code}${detail}`;
  const permanent = PERMANENT_ERRORS.find(([codes]) => codes.test(code));
  // RequestLimitExceeded looks like a quota, but it passes.
  if (!permanent || isThrottling(error)) return new Error(message, { cause: code });
  const [, reason, remedy] = permanent;
  return Object.assign(new Stalled(reason, `${message}; ${remedy}`), { cause: code });
}

/** For `.catch()`: counts these codes as success. */
export const ignoringCodes =
  (codes: RegExp) =>
  (error: unknown): undefined => {
    if (!codes.test(awsCodeOf(error))) throw error;
    return undefined;
  };

export const ignoreNotFound = ignoringCodes(/NotFound(Exception)?$/);

/** Just after its gateway is deleted, an address can fail with another "not found" and stay allocated. */
export const ignoreReleased = ignoringCodes(/^InvalidAllocationID\.NotFound$/);
