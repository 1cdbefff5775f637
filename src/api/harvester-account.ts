import { z } from 'zod';
import { SYSTEM_NAMESPACE } from './names.ts';
import * as fields from './fields.ts';

/** The three templates that a claim on Harvester is built from. */
export const harvesterTemplateNames = (where: string) => ({
  clusterTemplate: fields.objectName.optional().describe(`A HarvesterClusterTemplate ${where}.`),
  masterTemplate: fields.objectName
    .optional()
    .describe(`The HarvesterMachineTemplate of masters, ${where}.`),
  workerTemplate: fields.objectName
    .optional()
    .describe(`The HarvesterMachineTemplate of workers, ${where}.`),
});

export const harvesterAccount = z.strictObject({
  ...harvesterTemplateNames(`in \`${SYSTEM_NAMESPACE}\`, for claims that name none`),
  targetNamespaces: fields.allowedNamespaces
    .default(['*'])
    .describe("The namespaces of Harvester that a template's `targetNamespace` may name, or `*`."),
  podCIDR: fields.cidr.default('10.244.0.0/16').describe('The address range of pods.'),
  serviceCIDR: fields.serviceCIDR,
});
