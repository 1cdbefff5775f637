// The Helm values that one cluster gets: the pin's, then those of the overrides that select it.
import { digest } from '../../../common/digest.ts';
import { Stalled } from '../../../common/failures.ts';
import type { JsonObject } from '../../../common/json.ts';
import { selects, type Selectable } from '../../../runtime/stages/cluster-selection.ts';
import { fillVariables, variablesIn, variablesOf, type LookUp } from '../../content/variables.ts';
import type { Pin } from './pin.ts';

export const UNSAFE_VARIABLE = 'UnsafeVariable';

/** Nothing that could end a YAML scalar or begin a template action. */
const PLAIN_TEXT = /^[\p{L}\p{N} _./-]*$/u;

export interface ClusterValues {
  /** The same for clusters whose values are the same, and cheap however large the values are. */
  key: string;
  /** Weakest first. */
  fill(): JsonObject[];
}

/** Throws Stalled if a variable has no value for this cluster. */
export function valuesOn({ chart, overrides }: Pin, cluster: Selectable): ClusterValues {
  const selected = overrides.flatMap(({ clusters, values }, index) =>
    values && selects(clusters, cluster) ? [{ values, index }] : [],
  );
  const files = [...(chart?.values ?? []), ...selected.map(({ values }) => values)];
  const lookUp = plainTextOnly(variablesOf(cluster));
  const names = new Set(files.flatMap((file) => variablesIn(file) ?? []));
  return {
    key: digest([selected.map(({ index }) => index), [...names].map(lookUp)]),
    fill: () => fillVariables(files, lookUp),
  };
}

/** A chart may write a value into its YAML without quotes, or run it as a template. */
export const plainTextOnly =
  (lookUp: LookUp): LookUp =>
  (name) => {
    const value = lookUp(name);
    if (PLAIN_TEXT.test(value)) return value;
    throw new Stalled(
      UNSAFE_VARIABLE,
      `the value of \${slipway.${name}} has characters that a chart could take for YAML; use only letters, digits, spaces and "_./-" in it`,
    );
  };
