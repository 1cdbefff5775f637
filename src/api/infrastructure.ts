import { z } from 'zod';
import * as fields from './fields.ts';
import { platformSpec, platformStatus, platformType } from './infrastructure-platforms.ts';
import { ageColumn, column, messageColumn, wide, type Kind, type ObjectOf } from './kind.ts';
import { withRules, type Rule } from './rules.ts';

const spec = z.strictObject({
  cloudConfig: z
    .strictObject({
      name: z.string().optional().describe('A ConfigMap in `openshift-config`. Empty means none.'),
      key: z.string().optional().describe('Its key that becomes `cloud.conf`.'),
    })
    .optional()
    .describe('The source of ConfigMap `openshift-config-managed/kube-cloud-config`.'),
  platformSpec: platformSpec.optional(),
});

const isSet = (status: string, path: string): string =>
  `${status}.?${path.replaceAll('.', '.?')}.orValue('') != ''`;

/** The first of `paths` that is set must keep its value, under whichever of them is first afterwards. */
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
      .describe('Tells the cluster from all others. Fixed once set.'),
    platform: platformType.optional().describe('The older twin of `platformStatus.type`.'),
    platformStatus: platformStatus.optional(),
    apiServerURL: z.string().optional().describe('The API server, for users. Descriptive.'),
    apiServerInternalURI: z.string().optional().describe('The API server, for nodes. Descriptive.'),
    etcdDiscoveryDomain: z.string().optional().describe('Descriptive.'),
    cpuPartitioning: z.string().optional().describe('Descriptive.'),
    controlPlaneTopology: z
      .enum(['HighlyAvailable', 'SingleReplica', 'External'])
      .default('HighlyAvailable')
      .describe('Whether there are several masters, one, or none of its own.'),
    infrastructureTopology: z
      .enum(['HighlyAvailable', 'SingleReplica'])
      .default('HighlyAvailable')
      .describe('Whether there are several workers or one.'),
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
    'Describes a cluster, and provisions nothing. The one named `cluster` is the hub itself.',
  statusIs: 'input',
  columns: [
    column('Platform', '.status.platformStatus.type'),
    column('ControlPlane', '.status.controlPlaneTopology'),
    column('API', '.status.apiServerURL'),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
