// One entry of a CloudAccount's `spec.addons`.
import { z } from 'zod';
import * as fields from './fields.ts';
import { withRules } from './rules.ts';
import { source } from './source.ts';

/** The step that installs the add-ons has 45 minutes, of which it may wait 15 for the nodes. */
const MAX_HOOK_TIMEOUT_SECONDS = 1500;

const addonFields = z.strictObject({
  name: fields.objectName.describe(
    'The name of the add-on, as it appears in status and in error messages.',
  ),
  manifest: z
    .string()
    .optional()
    .describe(
      'The add-on as YAML documents. Slipway fills in the `${slipway.…}` variables in their values. Set one of `manifest`, `secretRef` and `source`.',
    ),
  secretRef: fields.systemSecretKey
    .optional()
    .describe(
      'Reads the YAML documents from a Secret. Use it for a manifest that is large or confidential.',
    ),
  source: source.optional().meta({
    description:
      "A chart, a kustomization or plain YAML, with the fields of a Distribution's `spec.source`, except `intervalSeconds` and `helm.test`. `valuesFrom` reads the namespace `slipway-system`.",
    opaque: true,
  }),
  targetNamespace: fields.namespaceName
    .optional()
    .describe(
      "The namespace of a chart's release, and of objects that name none. Slipway creates it if it is missing. The default is `default`.",
    ),
});

export type AccountAddon = z.output<typeof addonFields>;

const addon = withRules(
  addonFields,
  {
    cel: '[has(self.manifest), has(self.secretRef), has(self.source)].exists_one(isSet, isSet)',
    holds: (given) =>
      [given.manifest, given.secretRef, given.source].filter((each) => each !== undefined)
        .length === 1,
    message: 'set exactly one of manifest, secretRef and source',
  },
  {
    cel: '!self.?source.?intervalSeconds.hasValue()',
    holds: (given) => given.source?.intervalSeconds === undefined,
    message:
      'an add-on is not checked for new versions; remove source.intervalSeconds, or let a Distribution take the add-on over',
  },
  {
    cel: '!self.?source.?helm.?test.orValue(false)',
    holds: (given) => !given.source?.helm?.test,
    message: "an add-on's tests are never run; remove source.helm.test",
  },
  {
    cel: `self.?source.?helm.?timeoutSeconds.orValue(0) <= ${MAX_HOOK_TIMEOUT_SECONDS}`,
    holds: (given) => (given.source?.helm?.timeoutSeconds ?? 0) <= MAX_HOOK_TIMEOUT_SECONDS,
    message: `an add-on's hook may run for ${MAX_HOOK_TIMEOUT_SECONDS} seconds at most; lower source.helm.timeoutSeconds`,
  },
);

export const addons = withRules(z.array(addon).max(50), {
  cel: 'self.all(addon, !has(addon.source) || self.exists_one(other, other.name == addon.name))',
  holds: (all) =>
    all.every((each) => !each.source || all.filter(({ name }) => name === each.name).length === 1),
  message: 'an add-on with a source needs a name that no other add-on has',
});

export const addonStatus = z.strictObject({
  name: z.string().describe('The name of the add-on in the account.'),
  version: z
    .string()
    .optional()
    .describe("The chart's version, the commit or the digest that was last installed."),
  takenOverBy: z
    .string()
    .optional()
    .describe(
      "The Distribution that owns the chart's objects. Slipway then leaves the add-on out.",
    ),
});

export type AddonStatus = z.output<typeof addonStatus>;
