import { z } from 'zod';
import * as fields from './fields.ts';
import { ageColumn, column, type Kind, type ObjectOf } from './kind.ts';
import { withRules } from './rules.ts';
import { urlWithScheme } from './source.ts';

const url = withRules(urlWithScheme('https?|oci', 'https://git.example.com/platform'), {
  cel: "!self.contains('?') && !self.contains('*')",
  holds: (text) => !/[?*]/.test(text),
  message: 'must be a prefix, with no query and no wildcard',
});

const spec = z.strictObject({
  url: url.describe(
    'The Repository covers this URL and everything under it. The prefix ends at a slash, so `/team` does not cover `/team-b`.',
  ),
  secretRef: z
    .strictObject({ name: fields.systemSecretName })
    .optional()
    .describe(
      'The credentials: a Secret with the keys `username` and `password`, or with the key `token`.',
    ),
  caBundle: fields.caBundle
    .optional()
    .describe("PEM certificates of the authorities to trust, in place of the system's."),
  allowedNamespaces: fields.allowedNamespaces
    .optional()
    .describe(
      'The namespaces whose Distributions may use this Repository, or `"*"` for all. Administrative namespaces always may.',
    ),
  insecureAllowHTTP: z
    .boolean()
    .optional()
    .describe(
      'Allows plain HTTP to a host other than loopback. Anyone on the path can then read the credentials and change what is delivered.',
    ),
});

const schema = z.strictObject({ spec });

export type Repository = ObjectOf<typeof schema>;

export const repositories: Kind<Repository, 'Repository'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'Repository',
  plural: 'repositories',
  namespaced: false,
  description:
    'A Repository says which namespaces may fetch charts and manifests from under one URL, and with which credentials.',
  columns: [column('URL', '.spec.url'), column('Namespaces', '.spec.allowedNamespaces'), ageColumn],
  schema,
};
