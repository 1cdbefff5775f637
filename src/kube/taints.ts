export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

interface Toleration extends Partial<Taint> {
  operator?: string;
}

/** The first toleration that matches, by Kubernetes' rules. For Clusters and for Nodes. */
export const tolerationOf = <T extends Toleration>(
  taint: Taint,
  tolerations: readonly T[] = [],
): T | undefined =>
  tolerations.find(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (operator === 'Exists'
        ? !key || key === taint.key
        : key === taint.key && value === (taint.value ?? '')),
  );

/** Whether `tolerationOf` would find one, in a time that does not grow with the number of tolerations. */
export function toleratedBy(tolerations: readonly Toleration[]): (taint: Taint) => boolean {
  // Null stands for any.
  const patterns = new Set(
    tolerations.map(({ key, operator, value = '', effect }) =>
      JSON.stringify(
        operator === 'Exists'
          ? [effect || null, key || null, null]
          : [effect || null, key ?? null, value],
      ),
    ),
  );
  return ({ key, value = '', effect }) =>
    [effect, null].some((each) =>
      [
        [each, key, value],
        [each, key, null],
        [each, null, null],
      ].some((pattern) => patterns.has(JSON.stringify(pattern))),
    );
}

/** As kubectl writes it. */
export const describeTaint = ({ key, value, effect }: Taint): string =>
  `${key}${value ? `=${value}` : ''}:${effect}`;
