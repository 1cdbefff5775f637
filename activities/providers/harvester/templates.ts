import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import type { MachineGroup, MachineRole } from '../../../src/api/provisioned-cluster.ts';
import type { WorkerPool } from '../../../src/api/worker-pools.ts';
import type { ClaimScope, ClusterSpec } from '../../../src/clusters/platform.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';

export type TemplateField = 'clusterTemplate' | `${MachineRole}Template`;

/** The copies of its templates that a ProvisionedCluster has. */
export type Templates = NonNullable<ClusterSpec['harvester']>;

export interface TemplateReference {
  key: Required<ObjectKey>;
  /** Where the template is named, for messages. */
  field: string;
}

export const poolTemplateOf = (
  { pools = {} }: Templates,
  pool = '',
): HarvesterMachineSpec | undefined => (Object.hasOwn(pools, pool) ? pools[pool] : undefined);

/** A pool without a template of its own has the default pool's. */
export const machineTemplateOf = (
  templates: Templates,
  { role, pool }: MachineGroup,
): HarvesterMachineSpec => poolTemplateOf(templates, pool) ?? templates[role];

export function poolReferenceOf(
  { namespace }: ClaimScope,
  { name, harvester }: WorkerPool,
): TemplateReference | undefined {
  if (!harvester?.template) return undefined;
  return {
    key: { namespace, name: harvester.template },
    field: `harvester.template of pool ${name}`,
  };
}

/** The template that the claim names, or else the account's default. */
export function templateReferenceOf(
  { namespace, spec, account }: ClaimScope,
  field: TemplateField,
): TemplateReference | undefined {
  const claimed = spec.providerHarvesterSpec?.[field];
  if (claimed) {
    return { key: { namespace, name: claimed }, field: `spec.providerHarvesterSpec.${field}` };
  }
  const name = account.spec.harvester?.[field];
  if (!name) return undefined;
  return {
    key: { namespace: SYSTEM_NAMESPACE, name },
    field: `spec.harvester.${field} of CloudAccount ${account.metadata.name}`,
  };
}
