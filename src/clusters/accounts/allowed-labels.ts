// Labels decide what administrators deliver to a cluster, and in which stage. So a team sets only those that its account lists.
import type { CloudAccount } from '../../api/cloud-account.ts';
import type { Labels } from '../../api/cluster-labels.ts';
import { Stalled } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';

/** The keys that were added, changed or removed. */
export const changedKeys = (from: Labels = {}, to: Labels = {}): string[] =>
  Object.keys({ ...from, ...to })
    .filter((key) => from[key] !== to[key])
    .sort();

export function describeLabels(labels: Labels): string {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  if (pairs.length === 0) return 'no labels';
  return `the ${pairs.length === 1 ? 'label' : 'labels'} ${formatList(pairs)}`;
}

/**
 * Throws `Stalled` if the account does not allow a team to go from one set of labels to the other. A label
 * that stays as it is needs no permission, because an administrator may have set it.
 */
export function checkLabelsAllowed(
  { metadata, spec }: CloudAccount,
  { from, to = {} }: { from?: Labels; to?: Labels },
): void {
  const allowed = spec.allowedClusterLabels ?? [];
  const refusal = (what: string, choices: readonly string[], remedy: string): Stalled =>
    new Stalled(
      'LabelNotAllowed',
      `CloudAccount ${metadata.name} does not let claims ${what} (allowed: ${formatList(choices, 10) || 'none'}); ${remedy}, or ask an administrator to add it to the account's spec.allowedClusterLabels`,
    );
  const keys = [...new Set(allowed.map(({ key }) => key))];
  for (const key of changedKeys(from, to)) {
    const value = Object.hasOwn(to, key) ? to[key] : undefined;
    const entries = allowed.filter((entry) => entry.key === key);
    if (entries.length === 0) {
      throw value === undefined
        ? refusal(`remove the label ${key}`, keys, 'list it with its present value')
        : refusal(`set the label ${key}`, keys, 'do without it');
    }
    if (value !== undefined && !entries.some(({ values }) => values?.includes(value) ?? true)) {
      const choices = entries.flatMap(({ values = [] }) => values);
      throw refusal(`set the label ${key} to "${value}"`, choices, 'choose another value');
    }
  }
}
