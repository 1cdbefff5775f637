import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import type { ObjectKey } from '../kube/objects.ts';
import { KUBECONFIG_KEY, SYSTEM_NAMESPACE } from './names.ts';
import { matching, withRules } from './rules.ts';

export const objectName = matching(
  /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/,
  253,
  'must be the name of an object: lower-case letters, digits, "-" and "."',
);

export const namespaceName = matching(
  /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
  63,
  'must be the name of a namespace',
);

/** Whether a namespace and a name that a user wrote are valid as the names of objects. */
export const isObjectKey = ({ namespace, name }: Partial<ObjectKey>): boolean =>
  [namespace, name].every((part) => part === undefined || objectName.safeParse(part).success);

export const kubernetesVersion = matching(
  /^v1\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$/,
  16,
  'must be a full Kubernetes version, such as v1.34.3',
);

export const awsRegion = matching(
  /^[a-z]{2,4}(-[a-z]+)+-[0-9]+$/,
  32,
  'must be an AWS region, such as eu-west-1',
);

export const proxyURL = matching(
  /^https?:\/\/[^\s]+$/,
  2048,
  'must be a URL, such as http://proxy.example:3128',
);

export const caBundle = withRules(z.string().max(262_144), {
  cel: "self.contains('-----BEGIN CERTIFICATE-----')",
  holds: (text) => text.includes('-----BEGIN CERTIFICATE-----'),
  message: 'must hold PEM certificates as text, not in base64',
});

export const cidr = withRules(z.string().max(64), {
  cel: 'isCIDR(self) && cidr(self).ip().family() == 4 && cidr(self) == cidr(self).masked()',
  holds: (value) =>
    z.cidrv4().safeParse(value).success &&
    value.startsWith(`${ipaddr.IPv4.networkAddressFromCIDR(value).toString()}/`),
  message: 'must be an IPv4 range that starts at its first address, such as 10.0.0.0/16',
});

export const serviceCIDR = cidr.default('10.96.0.0/12').describe('The address range of Services.');

export const bytes = z.base64().meta({ format: 'byte', pattern: undefined });

export const time = z.iso.datetime({ offset: true }).meta({ pattern: undefined });

export const freeForm = z.looseObject({});

export const provider = z.enum(['AWS', 'vSphere', 'Harvester']);

export const cloudArea = z.enum(['private', 'public']);

export const regions = z.array(z.string().max(253)).min(1).max(1000);

export const allowedNamespaces = z
  .array(
    matching(
      /^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$/,
      63,
      'must be the name of a namespace, or "*" for all',
    ),
  )
  .max(1000);

export const systemSecretName = objectName.describe(
  `The name of a Secret in the namespace \`${SYSTEM_NAMESPACE}\`.`,
);

export const systemSecretKey = z.strictObject({
  name: systemSecretName,
  key: z.string().max(253).default(KUBECONFIG_KEY).describe('The key of the Secret to read.'),
});

export const conditionStatus = z.enum(['True', 'False', 'Unknown']);

export const conditions = z
  .array(
    z.strictObject({
      type: z.string(),
      status: conditionStatus,
      reason: z.string(),
      message: z.string(),
      observedGeneration: z.int().optional(),
      lastTransitionTime: time,
    }),
  )
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] })
  .optional()
  .describe('The conditions Ready, Reconciling and Stalled.');

export const observedUID = z
  .string()
  .optional()
  .describe(
    'The UID of the object for which this status was written. After a restore, it differs from `metadata.uid`.',
  );

export const needsApprover = z
  .boolean()
  .optional()
  .describe(
    'True if the claim came from a backup or from another hub. A person must then approve it, because `autoApprove` does not apply.',
  );

/** The status fields that Slipway writes for every kind that has a lifecycle. */
export const lifecycleStatus = {
  message: z
    .string()
    .optional()
    .describe('What Slipway is doing, or what is wrong and how to fix it.'),
  observedGeneration: z
    .int()
    .optional()
    .describe('The `metadata.generation` that this status describes.'),
  observedInputs: z
    .string()
    .optional()
    .describe(
      'A digest of the inputs that the workflow last acted on. The watcher wakes the workflow when the current inputs have a different digest.',
    ),
  workflowId: z
    .string()
    .optional()
    .describe('The id of the Temporal workflow that manages this object.'),
};

export type LifecycleStatus = z.output<z.ZodObject<typeof lifecycleStatus>>;
