import { isListed, memoize } from '../common/memoize.ts';

type Labels = Record<string, string>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

// One selector is matched against every cluster, node or pod, so its own size must count only once.
const entriesOf = memoize((labels: Labels) => Object.entries(labels));
const boundIn = memoize((values: string[]) => Number(values[0]));

export function meets({ key, operator, values = [] }: Requirement, labels: Labels = {}): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  switch (operator) {
    case 'In':
      return value !== undefined && isListed(values, value);
    case 'NotIn':
      return value === undefined || !isListed(values, value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return Number(value) > boundIn(values);
    case 'Lt':
      return Number(value) < boundIn(values);
    default:
      return false;
  }
}

export const matchesLabels = (
  { matchLabels, matchExpressions = [] }: LabelSelector,
  labels: Labels = {},
): boolean =>
  (!matchLabels || entriesOf(matchLabels).every(([key, value]) => labels[key] === value)) &&
  matchExpressions.every((requirement) => meets(requirement, labels));
