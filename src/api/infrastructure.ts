import { z } from 'zod';
import * as fields from './fields.ts';
import { platformSpec, platformStatus, platformType } from './infrastructure-platforms.ts';
import { ageColumn, column, messageColumn, wide, type Kind, type ObjectOf } from './kind.ts';
import { withRules, type Rule } from './rules.ts';

const spec = z.strictObject({
  cloudConfig: z
    .strictObject({
      name: z
        .string()
        .optional()
        .describe(
          'The name of a ConfigMap in the namespace `openshift-config`. If empty, there is no source ConfigMap.',
        ),
      key: z
        .string()
        .optional()
        .describe('The key of that ConfigMap whose value becomes `cloud.conf`.'),
    })
    .optional()
    .describe(
      'The ConfigMap from which Slipway generates ConfigMap `openshift-config-managed/kube-cloud-config`.',
    ),
  platformSpec: platformSpec.optional(),
});

const isSet = (status: string, path: string): string =>
  `${status}.?${path.replaceAll('.', '.?')}.orValue('') != ''`;

/**
 * A rule that a value cannot change once it is set. The value may be stored at any of `paths`, and
 * the first path that is set counts, both before and after the change.
 */
function fixedOnceSet(what: string, ...paths: string[]): Rule<unknown> {
  const firstSet = (status: string, test: (value: string) => string, otherwise: string): string =>
    paths.reduceRight(
      (rest, path) => `(${isSet(status, path)} ? ${test(`${status}.${path}`)} : ${rest})`,
      otherwise,
    );
  return {
    cel: firstSet(
      'oldSelf',
      (old) => firstSet('self', (now) => `${old} == ${now}`, 'false'),
      'true',
    ),
    message: `${what} cannot be changed once it is set; delete the Infrastructure and create it again`,
  };
}

const status = withRules(
  z.strictObject({
    infrastructureName: z
      .string()
      .max(256)
      .optional()
      .describe(
        'A name that identifies the cluster uniquely. It cannot be changed once it is set.',
      ),
    platform: platformType
      .optional()
      .describe('The platform. This is the older form of `platformStatus.type`.'),
    platformStatus: platformStatus.optional(),
    apiServerURL: z
      .string()
      .optional()
      .describe('The URL at which users reach the API server. Informational only.'),
    apiServerInternalURI: z
      .string()
      .optional()
      .describe('The URL at which nodes reach the API server. Informational only.'),
    etcdDiscoveryDomain: z
      .string()
      .optional()
      .describe('Informational only: Slipway does not act on it.'),
    cpuPartitioning: z
      .string()
      .optional()
      .describe('Informational only: Slipway does not act on it.'),
    controlPlaneTopology: z
      .enum(['HighlyAvailable', 'SingleReplica', 'External'])
      .default('HighlyAvailable')
      .describe(
        'Whether the cluster has several masters (`HighlyAvailable`), one master (`SingleReplica`) or a control plane that is hosted elsewhere (`External`).',
      ),
    infrastructureTopology: z
      .enum(['HighlyAvailable', 'SingleReplica'])
      .default('HighlyAvailable')
      .describe(
        'Whether the cluster has several workers (`HighlyAvailable`) or one (`SingleReplica`).',
      ),
    conditions: fields.conditions,
    ...fields.lifecycleStatus,
  }),
  fixedOnceSet('infrastructureName', 'infrastructureName'),
  fixedOnceSet('the platform', 'platformStatus.type', 'platform'),
  fixedOnceSet('the AWS region', 'platformStatus.aws.region'),
);

const schema = z.strictObject({ spec, status: status.optional() });

export type Infrastructure = ObjectOf<typeof schema>;
export type InfrastructureStatus = z.output<typeof status>;

export const infrastructures: Kind<Infrastructure, 'Infrastructure'> = {
  apiVersion: 'config.openshift.io/v1',
  kind: 'Infrastructure',
  plural: 'infrastructures',
  namespaced: false,
  description:
    'An Infrastructure describes the platform of a cluster. It does not provision anything. The Infrastructure named `cluster` describes the hub itself.',
  statusMode: 'input',
  columns: [
    column('Platform', '.status.platformStatus.type'),
    column('ControlPlane', '.status.controlPlaneTopology'),
    column('API', '.status.apiServerURL'),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
