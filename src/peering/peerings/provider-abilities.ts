// What a provider can do for a Peering. Where it runs Liqo, that depends on Liqo's version.
import type { KeyType, Peer } from '../../api/peering-settings.ts';
import type { Peering } from '../../api/peering.ts';
import type { Problem } from '../../common/failures.ts';
import { isOlder } from '../../common/versions.ts';

const FIRST_TO_RENEW = 'v1.2.0';
const FIRST_WITH_ALL_KEY_TYPES = 'v1.0.2';

/** False if the version is not known. */
const runsLiqoBefore = ({ liqoVersion }: Peer, release: string): boolean =>
  liqoVersion !== undefined && liqoVersion.startsWith('v1.') && isOlder(liqoVersion, release);

/** A sentence for a provider that may let the consumer's certificates expire. */
export function renewalWarningFor(name: string, provider: Peer): string | undefined {
  if (provider.answeredBy !== 'Liqo') return undefined;
  if (!provider.liqoVersion) {
    return `Slipway cannot tell which version of Liqo runs on ${name}, and only Liqo 1.2 or later renews certificates`;
  }
  return runsLiqoBefore(provider, FIRST_TO_RENEW)
    ? `Liqo ${provider.liqoVersion} on ${name} never renews certificates; upgrade it to Liqo 1.2 or later to have them renewed`
    : undefined;
}

/** Why "slipway renew" would bring this Peering no new certificate. The text follows the Peering's name. */
export function whyNotRenewable({ spec, status }: Peering): string | undefined {
  if (!status?.provider || !status.kubeconfigSecret) {
    return 'has no certificates yet; "slipway status" shows what it waits for';
  }
  if (!status.expiresAt) {
    return `has no certificates: ${spec.provider} issues IAM access keys, which do not expire`;
  }
  if (status.provider.answeredBy !== 'Liqo') return undefined;
  const outlook =
    renewalWarningFor(spec.provider, status.provider) ??
    `Liqo ${status.provider.liqoVersion} renews each one itself, after two thirds of its lifetime`;
  return `cannot be renewed now, because ${spec.provider} runs Liqo, which signs no certificate on request. ${outlook}`;
}

export function findKeyTypeProblem(
  name: string,
  provider: Peer,
  keyType: KeyType | undefined,
): Problem | undefined {
  if (keyType === 'Ed25519' || !runsLiqoBefore(provider, FIRST_WITH_ALL_KEY_TYPES)) {
    return undefined;
  }
  return {
    reason: 'AnsweredByLiqo',
    message: `Liqo ${provider.liqoVersion} on ${name} accepts only Ed25519 keys, and the consumer's key is ${keyType}; delete the Peering and apply it again with keyType Ed25519, or upgrade to Liqo 1.0.2 or later and run "slipway retry"`,
  };
}
