import type { CloudAccount } from '../../api/cloud-account.ts';
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import { isOpenTo } from '../../api/names.ts';
import { Stalled } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import type { Platform } from '../platform.ts';

/** The accounts on the claim's platform that its namespace may use, sorted by name. */
export const accountsOpenTo = (
  { metadata, spec }: ClusterClaim,
  accounts: readonly CloudAccount[],
): CloudAccount[] =>
  accounts
    .filter((account) => account.spec.provider === spec.provider)
    .filter((account) => isOpenTo(metadata.namespace, account.spec.allowedNamespaces))
    .toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));

/** The one account that fits the claim. Stalls if there is none, or more than one. */
export function chooseAccount(
  claim: ClusterClaim,
  accounts: readonly CloudAccount[],
  platform: Platform,
): CloudAccount {
  const { provider, accountName } = claim.spec;
  const filter = platform.accountFilterOf?.(claim.spec);
  const isNamed = ({ metadata }: CloudAccount): boolean =>
    !accountName || metadata.name === accountName;
  const open = accountsOpenTo(claim, accounts);
  const fitting = open.filter((account) => filter?.matches(account) ?? true);
  const names = formatList(fitting.map(({ metadata }) => metadata.name));
  const [chosen, another] = fitting.filter(isNamed);
  if (another) {
    throw new Stalled(
      'AccountAmbiguous',
      `several CloudAccounts fit (${names}); name one in spec.accountName`,
    );
  }
  if (chosen) return chosen;
  if (filter && open.some(isNamed)) {
    throw new Stalled('AccountNotFound', filter.describeMismatch(open.filter(isNamed)));
  }
  const wanted = accountName ? `CloudAccount ${accountName}` : 'CloudAccount';
  const alternative = names ? `set spec.accountName to one of ${names}, or ` : '';
  throw new Stalled(
    'AccountNotFound',
    `there is no ${wanted} for ${provider} that is open to namespace ${claim.metadata.namespace}; ${alternative}ask an administrator to add the namespace to an account's spec.allowedNamespaces`,
  );
}
