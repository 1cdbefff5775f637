// The checks of a claim on Harvester that need only the hub.
import type { z } from 'zod';
import { harvesterAccount } from '../../../src/api/harvester-account.ts';
import {
  harvesterClusterSpec,
  harvesterClusterTemplates,
  type HarvesterClusterSpec,
} from '../../../src/api/harvester-cluster.ts';
import {
  harvesterMachineSpec,
  harvesterMachineTemplates,
  type HarvesterMachineSpec,
} from '../../../src/api/harvester-machine.ts';
import { isOpenTo } from '../../../src/api/names.ts';
import type { MachineRole } from '../../../src/api/provisioned-cluster.ts';
import { checkImageVersion, chooseImage } from '../../../src/clusters/blueprint/images.ts';
import type { ClaimScope, ClusterSpec, PoolScope } from '../../../src/clusters/platform.ts';
import { overlaps } from '../../../src/common/address-ranges.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { problemsOf } from '../../../src/common/schema-errors.ts';
import { keyText, type KubeObject, type Resource } from '../../../src/kube/objects.ts';
import { isAtLeast } from '../../../src/kube/quantity.ts';
import { checkTemplateAllowsZones } from './placement.ts';
import {
  poolReferenceOf,
  poolTemplateOf,
  templateReferenceOf,
  type TemplateField,
  type TemplateReference,
  type Templates,
} from './templates.ts';

const MASTER_MINIMUM = { cpu: 2, memory: '1700Mi' };

export async function planClaim(claim: ClaimScope): Promise<Partial<ClusterSpec>> {
  const { metadata, spec } = claim.account;
  const { targetNamespaces, podCIDR, serviceCIDR } = harvesterAccount.parse(spec.harvester ?? {});
  if (overlaps(podCIDR, serviceCIDR)) {
    throw new Stalled(
      'InvalidNetwork',
      `podCIDR ${podCIDR} overlaps serviceCIDR ${serviceCIDR}; an administrator must correct spec.harvester of CloudAccount ${metadata.name}`,
    );
  }
  const readRole = (role: MachineRole): Promise<HarvesterMachineSpec> =>
    readMachineSpec(
      claim,
      requireReference(claim, harvesterMachineTemplates, `${role}Template`),
      role,
    );
  const templates = {
    cluster: await readClusterSpec(claim, targetNamespaces),
    master: await readRole('master'),
    worker: await readRole('worker'),
  };
  return { harvester: await withPoolTemplates(claim, templates), ranges: { podCIDR, serviceCIDR } };
}

export async function planPools(scope: PoolScope): Promise<Partial<ClusterSpec>> {
  const { harvester } = scope.spec;
  return harvester ? { harvester: await withPoolTemplates(scope, harvester, scope.resized) } : {};
}

/** A pool keeps the copy that it has, whatever has become of the template, unless it is among `renewed`. */
async function withPoolTemplates(
  claim: ClaimScope,
  templates: Templates,
  renewed: string[] = [],
): Promise<Templates> {
  const { pools: _, ...others } = templates;
  const copies = new Map<string, HarvesterMachineSpec>();
  for (const pool of claim.spec.workerPools ?? []) {
    const reference = poolReferenceOf(claim, pool);
    const kept = poolTemplateOf(templates, pool.name);
    const isRead = reference && (!kept || renewed.includes(pool.name));
    const copy = isRead ? await readMachineSpec(claim, reference, 'worker') : kept;
    if (copy) copies.set(pool.name, copy);
    checkTemplateAllowsZones(pool, copy ?? templates.worker);
  }
  return copies.size > 0 ? { ...others, pools: Object.fromEntries(copies) } : others;
}

async function readClusterSpec(
  claim: ClaimScope,
  targetNamespaces: string[],
): Promise<HarvesterClusterSpec> {
  const { template, source } = await readTemplate(
    claim,
    harvesterClusterTemplates,
    requireReference(claim, harvesterClusterTemplates, 'clusterTemplate'),
  );
  const cluster = parseTemplateSpec(harvesterClusterSpec, template.spec?.template.spec, source);
  if (isOpenTo(cluster.targetNamespace, targetNamespaces)) return cluster;
  throw new Stalled(
    'InvalidTemplate',
    `${source} has the targetNamespace ${cluster.targetNamespace}, which CloudAccount ${claim.account.metadata.name} does not allow; choose one of ${targetNamespaces.join(', ')}`,
  );
}

async function readMachineSpec(
  claim: ClaimScope,
  reference: TemplateReference,
  role: MachineRole,
): Promise<HarvesterMachineSpec> {
  const { template, source } = await readTemplate(claim, harvesterMachineTemplates, reference);
  const given = template.spec?.template?.spec;
  const completed = given && { ...withImageNames(claim, given), providerID: undefined };
  const machine = parseTemplateSpec(harvesterMachineSpec, completed, source);
  if (!machine.volumes.some(({ volumeType }) => volumeType === 'image')) {
    throw new Stalled(
      'InvalidTemplate',
      `${source} has nothing to boot from; add a volume of volumeType image`,
    );
  }
  if (machine.networkConfig) {
    throw new Stalled(
      'InvalidTemplate',
      `${source} has a networkConfig, which would give every ${role} and its replacement the same address; use vmNetworkConfig instead`,
    );
  }
  const { cpu, memory } = MASTER_MINIMUM;
  if (role === 'master' && (machine.cpu < cpu || !isAtLeast(machine.memory, memory))) {
    throw new Stalled(
      'InvalidTemplate',
      `kubeadm needs ${cpu} CPUs and ${memory} for a master, and ${source} has less; raise cpu or memory`,
    );
  }
  return machine;
}

/** An image volume that names no image gets the account's image for the claimed version. */
function withImageNames(
  { spec: { version }, account }: ClaimScope,
  machine: HarvesterMachineSpec,
): HarvesterMachineSpec {
  const volumes = machine.volumes.map((volume) => {
    if (volume.volumeType !== 'image') return volume;
    if (!volume.imageName) return { ...volume, imageName: chooseImage(account, version).name };
    checkImageVersion(account, version, volume.imageName);
    return volume;
  });
  return { ...machine, volumes };
}

function requireReference(
  claim: ClaimScope,
  { kind }: Pick<Resource, 'kind'>,
  field: TemplateField,
): TemplateReference {
  const reference = templateReferenceOf(claim, field);
  if (reference) return reference;
  throw new Stalled(
    'TemplateNotFound',
    `CloudAccount ${claim.account.metadata.name} has no default ${field}; name a ${kind} in spec.providerHarvesterSpec.${field}`,
  );
}

async function readTemplate<T extends KubeObject>(
  claim: ClaimScope,
  kind: Resource<T>,
  reference: TemplateReference,
): Promise<{ template: T; source: string }> {
  const template = await claim.hub.get(kind, reference.key);
  const source = `${kind.kind} ${keyText(reference.key)}`;
  if (template) return { template, source };
  throw new Stalled(
    'TemplateNotFound',
    `${source} does not exist; create it, or correct ${reference.field}`,
  );
}

function parseTemplateSpec<T>(schema: z.ZodType<T>, spec: unknown, source: string): T {
  const { data, error } = schema.safeParse(spec);
  if (data) return data;
  const problems = spec ? problemsOf(error).join('; ') : 'it has no spec.template.spec';
  throw new Stalled('InvalidTemplate', `${source} cannot be built from (${problems}); correct it`);
}
