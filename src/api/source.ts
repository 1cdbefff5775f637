// Where a Distribution or an add-on gets its manifests, if they are not written into it.
import { z } from 'zod';
import * as fields from './fields.ts';
import { matching, withRules, type Rule } from './rules.ts';

/** A Secret must have this label, with the value "true", before a Distribution may read it. */
export const DELIVERABLE_LABEL = 'slipway.dev/deliverable';

/** The ClusterRole that lets Slipway read the Secrets and ConfigMaps of a namespace in which it is bound. */
export const SECRET_READER_ROLE = 'slipway-secret-reader';

export const DEFAULT_INTERVAL_SECONDS = 300;
export const DEFAULT_HOOK_TIMEOUT_SECONDS = 300;

/** Helm's own limit, which leaves room for the suffixes that charts add. */
export const MAX_RELEASE_NAME_LENGTH = 53;

/** A URL with a user or a password would put a credential where everyone who may read the object sees it. */
export const urlWithScheme = (schemes: string, example: string): z.ZodString =>
  matching(
    new RegExp(`^(${schemes}):\\/\\/[^\\s/@?#]+(\\/[^\\s#]*)?$`),
    2048,
    `must be a URL such as ${example}, without a user or a password; credentials belong in a Repository`,
  );

const path = z
  .string()
  .max(1024)
  .optional()
  .describe(
    'The folder that holds plain YAML, a kustomization or a chart. The default is the top folder.',
  );

const valuesReference = z.strictObject({
  kind: z.enum(['Secret', 'ConfigMap']),
  name: fields.objectName.describe(
    `The name of an object in the Distribution's own namespace. A Secret must have the label \`${DELIVERABLE_LABEL}: "true"\`.`,
  ),
  valuesKey: z
    .string()
    .max(253)
    .optional()
    .describe('The key to read. The default is `values.yaml`.'),
  targetPath: z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe(
      "Sets this one value, such as `auth.password`, to the key's text. Without it, the key holds a YAML file of values.",
    ),
  optional: z.boolean().optional().describe('If true, a missing object or key is not an error.'),
});

const helm = z.strictObject({
  repo: urlWithScheme(
    'https?|oci',
    'https://charts.example.com or oci://registry.example.com/charts',
  )
    .optional()
    .describe(
      'The Helm repository, or the OCI registry and the path under which the chart is. Leave it out for a chart that comes from `git`, `oci` or `http`.',
    ),
  chart: z.string().min(1).max(253).optional().describe('The name of the chart in `repo`.'),
  version: z
    .string()
    .max(253)
    .optional()
    .describe('A version, or a range such as `4.13.x`. The default is the latest stable version.'),
  releaseName: matching(
    /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
    MAX_RELEASE_NAME_LENGTH,
    'must be the name of a Helm release: lower-case letters, digits, "-" and "."',
  )
    .optional()
    .describe('The name of the release. The default is the name of the Distribution or add-on.'),
  values: fields.freeForm
    .optional()
    .describe(
      "The chart's values. Their texts may hold variables, such as `${slipway.clusterName}`.",
    ),
  valuesFrom: z
    .array(valuesReference)
    .max(20)
    .optional()
    .describe(
      'Secrets and ConfigMaps that hold values. They are merged in order, `values` comes after them, and entries with a `targetPath` come last.',
    ),
  test: z
    .boolean()
    .optional()
    .describe(
      "Runs the chart's tests on each cluster after an install or an upgrade. A cluster whose tests fail is not healthy, which stops a rollout.",
    ),
  timeoutSeconds: z
    .int()
    .min(1)
    .max(86_400)
    .optional()
    .describe(
      `How long each hook or test may run. The default is ${DEFAULT_HOOK_TIMEOUT_SECONDS}.`,
    ),
});

const git = z.strictObject({
  url: urlWithScheme('https?', 'https://git.example.com/platform/apps.git').describe(
    'The Git repository.',
  ),
  ref: z
    .string()
    .min(1)
    .max(253)
    .optional()
    .describe(
      "A branch, a tag, a full commit id, or a range of version tags such as `1.x`. The default is the repository's default branch.",
    ),
  path,
});

const oci = z.strictObject({
  url: urlWithScheme('oci', 'oci://registry.example.com/platform/apps').describe(
    'The repository in an OCI registry, without a tag.',
  ),
  ref: z
    .string()
    .min(1)
    .max(253)
    .optional()
    .describe(
      'A tag, a digest, or a range of version tags such as `1.x`. The default is `latest`.',
    ),
  path,
});

const http = z.strictObject({
  url: urlWithScheme('https?', 'https://example.com/manifests.yaml').describe(
    'A YAML file, or a gzipped tar archive.',
  ),
  sha256: matching(/^[0-9a-fA-F]{64}$/, 64, 'must be a SHA-256 checksum: 64 hexadecimal digits')
    .optional()
    .describe(
      'The checksum that the file must have. Without it, Slipway follows the file as it changes.',
    ),
  path,
});

const sourceFields = z.strictObject({
  helm: helm
    .optional()
    .describe(
      'A chart from a Helm repository or an OCI registry. Beside `git`, `oci` or `http`, it holds the settings for the chart that is found there.',
    ),
  git: git.optional().describe('A folder in a Git repository.'),
  oci: oci.optional().describe('A folder in an OCI artifact.'),
  http: http.optional().describe('A file on a web server.'),
  intervalSeconds: z
    .int()
    .min(1)
    .max(604_800)
    .optional()
    .describe(
      `How often Slipway checks a branch, a tag or a range of versions for something new. The default is ${DEFAULT_INTERVAL_SECONDS}.`,
    ),
});

export type Source = z.output<typeof sourceFields>;
export type HelmSettings = z.output<typeof helm>;
export type ValuesReference = z.output<typeof valuesReference>;

const sourceRules: Rule<Source>[] = [
  {
    cel: '[has(self.helm) && has(self.helm.repo), has(self.git), has(self.oci), has(self.http)].exists_one(isSet, isSet)',
    holds: (value) =>
      [value.helm?.repo, value.git, value.oci, value.http].filter(Boolean).length === 1,
    message: 'set exactly one of helm.repo, git, oci and http',
  },
  {
    cel: '!has(self.helm) || has(self.helm.repo) == has(self.helm.chart) && (has(self.helm.repo) || !has(self.helm.version))',
    holds: ({ helm: { repo, chart, version } = {} }) =>
      repo === undefined ? chart === undefined && version === undefined : chart !== undefined,
    message: 'helm.repo needs helm.chart, and helm.chart and helm.version need helm.repo',
  },
];

export const source = withRules(sourceFields, ...sourceRules);

const pinnedRevision = z.strictObject({
  version: z
    .string()
    .optional()
    .describe("The chart's version, the commit or the digest that was fetched."),
  pin: z.string().describe('The SHA-256 of the stored values and settings.'),
  archive: z.string().optional().describe('The SHA-256 of the stored files.'),
  renders: z.string().optional().describe('The SHA-256 of the stored output for the clusters.'),
});

const sourceProblem = z.strictObject({
  reason: z.string(),
  message: z.string(),
  spec: z.string().describe('A digest of the content of the spec that has this problem.'),
  request: z
    .string()
    .describe('A digest of what was tried. Slipway tries again when that changes.'),
  access: z
    .string()
    .optional()
    .describe('If a fetch failed: a digest of the Repositories and their credentials at the time.'),
});

export const sourceStatus = z
  .strictObject({
    version: z
      .string()
      .optional()
      .describe("The chart's version, the commit or the digest that is being delivered."),
    usesLookup: z
      .boolean()
      .optional()
      .describe("True if the chart calls Helm's `lookup`, which finds nothing in Slipway."),
    pin: z.string().optional().describe('The entry of `pinned` that is being delivered.'),
    spec: z.string().optional().describe('A digest of the content of the spec that it has.'),
    request: z
      .string()
      .optional()
      .describe('A digest of all that it was made from, with the versions of the Secrets.'),
    fetched: z
      .strictObject({ request: z.string(), version: z.string(), archive: z.string() })
      .optional()
      .describe('The result of the last fetch, with a digest of what was asked for.'),
    lastSeenVersion: z
      .string()
      .optional()
      .describe('The version that the last check or fetch found.'),
    changesSeen: z
      .int()
      .optional()
      .describe('A counter of the checks that found something new. A change wakes the workflow.'),
    checkFailure: z
      .string()
      .optional()
      .describe('Why the last check for a new version failed. Delivery goes on meanwhile.'),
    problem: sourceProblem
      .optional()
      .describe('Why the source could not be fetched or rendered. The earlier content stays.'),
    pinned: z
      .array(pinnedRevision)
      .optional()
      .describe('What is stored in `slipway-system` for each revision, oldest first.'),
  })
  .describe('What Slipway has fetched and stored for `spec.source` and `spec.secretsFrom`.');

export type SourceStatus = z.output<typeof sourceStatus>;
export type PinnedRevision = z.output<typeof pinnedRevision>;
export type SourceProblem = z.output<typeof sourceProblem>;
