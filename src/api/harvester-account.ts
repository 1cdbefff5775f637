import { z } from 'zod';
import { SYSTEM_NAMESPACE } from './names.ts';
import * as fields from './fields.ts';

/** The three templates that a claim on Harvester is built from. `where` is a sentence that says where each is found. */
export const harvesterTemplateNames = (where: string) => ({
  clusterTemplate: fields.objectName
    .optional()
    .describe(`The name of the HarvesterClusterTemplate. ${where}`),
  masterTemplate: fields.objectName
    .optional()
    .describe(`The name of the HarvesterMachineTemplate for masters. ${where}`),
  workerTemplate: fields.objectName
    .optional()
    .describe(`The name of the HarvesterMachineTemplate for workers. ${where}`),
});

export const harvesterAccount = z.strictObject({
  ...harvesterTemplateNames(
    `It must be in \`${SYSTEM_NAMESPACE}\`. Slipway uses it if a claim does not name its own.`,
  ),
  targetNamespaces: fields.allowedNamespaces
    .default(['*'])
    .describe(
      "The namespaces on Harvester that a template's `targetNamespace` may name. `*` allows every namespace.",
    ),
  insecureSharedTargetNamespaces: z
    .boolean()
    .optional()
    .describe(
      "Lets this account's clusters share a target namespace with clusters of other teams, although one of them has `updateCloudProviderConfig`. The owner of that one can then read and change the disks and VMs of all of them.",
    ),
  podCIDR: fields.cidr
    .default('10.244.0.0/16')
    .describe('The address range of the Pods in each cluster.'),
  serviceCIDR: fields.serviceCIDR,
});
