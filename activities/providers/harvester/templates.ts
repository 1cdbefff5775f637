import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import type { MachineRole } from '../../../src/api/provisioned-cluster.ts';
import type { ClaimScope } from '../../../src/clusters/platform.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';

export type TemplateField = 'clusterTemplate' | `${MachineRole}Template`;

/** The template that the claim names, or else the account's default. `field` says where it is named, for messages. */
export function templateReferenceOf(
  { namespace, spec, account }: ClaimScope,
  field: TemplateField,
): { key: Required<ObjectKey>; field: string } | undefined {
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
