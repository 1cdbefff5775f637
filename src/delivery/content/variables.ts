// `${slipway.NAME}` in the texts of a manifest or of Helm values. Variables are filled in after parsing,
// so a value can never change the structure. `$${slipway.NAME}` is the text `${slipway.NAME}` itself.
import { Stalled } from '../../common/failures.ts';
import { isRecord } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import { truncate } from '../../common/text.ts';
import type { Selectable } from '../../runtime/stages/cluster-selection.ts';

/** Gives the value of a variable by its name, such as `labels.env`, or throws Stalled. */
export type LookUp = (name: string) => string;

export const UNKNOWN_VARIABLE = 'UnknownVariable';

const OPENING = '${slipway.';
const PLACEHOLDER = /(\$?)\$\{slipway\.([^${}]*)\}/g;
const LABEL_PREFIX = 'labels.';

export const hasPlaceholder = (text: string): boolean => text.includes(OPENING);

/** Whatever has no variable is shared with `value`. */
export const fillVariables = <T>(value: T, lookUp: LookUp): T =>
  mapPlaceholders(value, (placeholder, isEscaped, name) =>
    isEscaped ? placeholder.slice(1) : lookUp(name),
  );

/** For text that must arrive as it is: `fillVariables` turns the result back into `value`. */
export const escapeVariables = <T>(value: T): T =>
  mapPlaceholders(value, (placeholder) => `$${placeholder}`);

/** The names of the variables in `value`. Undefined if `fillVariables` would change nothing, not even an escape. */
export const variablesIn = memoize((value: object): string[] | undefined => {
  const names = new Set<string>();
  const filled = fillVariables(value, (name) => {
    names.add(name);
    return '';
  });
  return filled === value ? undefined : [...names].sort();
});

/** The key of the label that a variable stands for, if it does. */
export const labelKeyOf = (name: string): string | undefined =>
  name.startsWith(LABEL_PREFIX) ? name.slice(LABEL_PREFIX.length) : undefined;

/** The variables of a Distribution or an Application on one cluster. */
export const variablesOf =
  ({ name: cluster, region, labels = {} }: Selectable): LookUp =>
  (name) => {
    const unknown = (cause: string): Stalled =>
      new Stalled(UNKNOWN_VARIABLE, `${OPENING}${truncate(name, 330)}} has no value: ${cause}`);
    if (name === 'clusterName') return cluster;
    if (name === 'region') {
      if (region) return region;
      throw unknown('the Cluster has no spec.region; set it');
    }
    const key = labelKeyOf(name);
    if (key === undefined) {
      throw unknown(
        'the variables are clusterName, region and labels.KEY; to keep the text as it is, write a second "$" before it',
      );
    }
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (value !== undefined) return value;
    throw unknown('the Cluster has no such label; add it, or leave the cluster out of the targets');
  };

function mapPlaceholders<T>(
  root: T,
  replace: (placeholder: string, isEscaped: boolean, name: string) => string,
): T {
  function visit(value: unknown): unknown {
    if (typeof value === 'string') {
      if (!hasPlaceholder(value)) return value;
      return value.replaceAll(PLACEHOLDER, (placeholder, escape: string, name: string) =>
        replace(placeholder, escape !== '', name),
      );
    }
    if (typeof value !== 'object' || value === null) return value;
    const before: unknown[] = Object.values(value);
    const after = before.map(visit);
    if (after.every((item, index) => Object.is(item, before[index]))) return value;
    if (!isRecord(value)) return after;
    return Object.fromEntries(Object.keys(value).map((key, index) => [key, after[index]]));
  }
  return visit(root) as T;
}
