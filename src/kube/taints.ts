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

/** As kubectl writes it. */
export const describeTaint = ({ key, value, effect }: Taint): string =>
  `${key}${value ? `=${value}` : ''}:${effect}`;
