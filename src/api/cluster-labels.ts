// The labels that a claim may ask for on its Cluster, and an account's list of those that it allows.
import { z } from 'zod';
import { matching, withRules } from './rules.ts';

export type Labels = Record<string, string>;

const MAX_LABELS = 32;
const MAX_KEY_LENGTH = 317;

const NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const KEY = new RegExp(`^(${DNS_LABEL}(\\.${DNS_LABEL})*\\/)?${NAME}$`);
const MAX_PREFIX_LENGTH = 253;

/** The labels for placement, such as `slipway.dev/platform`, are among these. */
const RESERVED_KEY = /(^|\.)slipway\.dev\//;
const RESERVED_MESSAGE = 'labels under slipway.dev/ are reserved for Slipway; choose another key';

const isKeyInCel = (key: string): string =>
  `${key}.matches(r'${KEY.source}') && !${key}.matches(r'^[^/]{${MAX_PREFIX_LENGTH + 1}}')`;
const isKey = (key: string): boolean =>
  key.length <= MAX_KEY_LENGTH && key.indexOf('/') <= MAX_PREFIX_LENGTH && KEY.test(key);

export const labelValue = matching(
  new RegExp(`^(${NAME})?$`),
  63,
  'must be the value of a label: letters, digits, "-", "_" and ".", with a letter or digit at each end',
);

export const clusterLabels = withRules(
  z
    .record(z.string(), labelValue)
    .refine((given) => Object.keys(given).length <= MAX_LABELS, `may have ${MAX_LABELS} labels`)
    .meta({ maxProperties: MAX_LABELS }),
  {
    cel: `self.all(key, ${isKeyInCel('key')})`,
    holds: (given) => Object.keys(given).every(isKey),
    message: 'each key must be the key of a label, such as env or example.com/team',
  },
  {
    cel: `self.all(key, !key.matches(r'${RESERVED_KEY.source}'))`,
    holds: (given) => !Object.keys(given).some((key) => RESERVED_KEY.test(key)),
    message: RESERVED_MESSAGE,
  },
);

export const labelKey = withRules(
  z.string().max(MAX_KEY_LENGTH),
  {
    cel: isKeyInCel('self'),
    holds: isKey,
    message: 'must be the key of a label, such as env or example.com/team',
  },
  {
    cel: `!self.matches(r'${RESERVED_KEY.source}')`,
    holds: (key) => !RESERVED_KEY.test(key),
    message: RESERVED_MESSAGE,
  },
);

export const allowedClusterLabel = z.strictObject({
  key: labelKey.describe('The key of a label that claims may set.'),
  values: z
    .array(labelValue)
    .min(1)
    .max(100)
    .optional()
    .describe('The values that claims may give it. If unset, any value is allowed.'),
});
