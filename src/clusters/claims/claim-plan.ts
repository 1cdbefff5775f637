import { z } from 'zod';
import { cloudAccounts, type CloudAccount } from '../../api/cloud-account.ts';
import type { ClaimSpec, ClusterClaim } from '../../api/cluster-claim.ts';
import { clusters } from '../../api/cluster.ts';
import { harvesterAccount } from '../../api/harvester-account.ts';
import { harvesterClusterSpec, harvesterClusterTemplates } from '../../api/harvester-cluster.ts';
import {
  harvesterMachineSpec,
  harvesterMachineTemplates,
  type HarvesterMachineSpec,
} from '../../api/harvester-machine.ts';
import { isOpenTo, registeredName, SYSTEM_NAMESPACE } from '../../api/names.ts';
import {
  provisionedClusters,
  type MachineRole,
  type ProvisionedCluster,
} from '../../api/provisioned-cluster.ts';
import { overlaps } from '../../common/address-ranges.ts';
import { Stalled } from '../../common/failures.ts';
import { problemsOf } from '../../common/schema-errors.ts';
import { keyText, type KubeObject, type Resource } from '../../kube/objects.ts';
import { isAtLeast } from '../../kube/quantity.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { checkLimits, limitFor } from '../accounts/limits.ts';
import { checkImageVersion, checkVersion, chooseAccount, chooseImage } from '../blueprint/claim.ts';
import { settleVsphereBlock, vsphereSettings } from '../blueprint/vsphere.ts';

/** What approval fixes, besides the claim's own spec. */
type Fixed = Pick<
  ProvisionedCluster['spec'],
  'awsNetwork' | 'providerVsphereSpec' | 'ranges' | 'harvester'
>;

interface Request {
  namespace: string;
  spec: ClaimSpec;
  account: CloudAccount;
  hub: ObjectReader;
}

const MASTER_MINIMUM = { cpu: 2, memory: '1700Mi' };

/** What a claim would be built from, after the checks that need only the hub. */
export async function planClaim(
  { metadata: { namespace }, spec }: ClusterClaim,
  hub: ObjectReader,
): Promise<{ account: CloudAccount; fixed: Fixed }> {
  const name = spec.clusterName;
  const rival = await hub.get(provisionedClusters, { namespace, name });
  const member = await hub.get(clusters, { name: registeredName(name, namespace) });
  if (rival || member) {
    const holder = rival
      ? `claim ${rival.spec.claim.name}`
      : `Cluster ${registeredName(name, namespace)}`;
    throw new Stalled(
      'NameTaken',
      `the name ${name} is taken in namespace ${namespace} by ${holder}; choose another spec.clusterName`,
    );
  }
  const account = chooseAccount(spec, namespace, await hub.list(cloudAccounts));
  checkVersion(spec);
  if (limitFor(account, namespace)) {
    const neighbours = await hub.list(provisionedClusters, { namespace });
    checkLimits({ account, namespace, name, to: spec, neighbours });
  }
  const plan = { AWS: onAws, vSphere: onVsphere, Harvester: onHarvester }[spec.provider];
  return { account, fixed: await plan({ namespace, spec, account, hub }) };
}

function onAws({ spec, account }: Request): Fixed {
  chooseImage(spec, account);
  return { awsNetwork: account.spec.aws.network };
}

async function onVsphere({ namespace, spec, account, hub }: Request): Promise<Fixed> {
  const providerVsphereSpec = settleVsphereBlock(spec, account);
  const { vcenterTemplate } = providerVsphereSpec;
  if (vcenterTemplate) checkImageVersion(vcenterTemplate, spec, account);
  else chooseImage(spec, account);
  const { apiAddress, podCIDR } = vsphereSettings(spec);
  const [holder] = await holdersOf(apiAddress, hub);
  if (holder) {
    const who =
      holder.metadata.namespace === namespace
        ? `cluster ${holder.metadata.name}`
        : 'a cluster of another namespace';
    throw addressTaken(
      apiAddress,
      who,
      ', or once approved this claim takes the address as soon as it is free',
    );
  }
  return {
    providerVsphereSpec,
    ranges: { podCIDR, serviceCIDR: account.spec.vsphere?.serviceCIDR ?? '' },
  };
}

/** The clusters that claim a virtual address. The hub could not tell two of them apart. */
export const holdersOf = async (
  address: string,
  hub: ObjectReader,
): Promise<ProvisionedCluster[]> =>
  (await hub.list(provisionedClusters)).filter(
    ({ spec }) => spec.provider === 'vSphere' && vsphereSettings(spec).apiAddress === address,
  );

export const addressTaken = (
  address: string,
  holder = 'another cluster',
  otherwise = '',
): Stalled =>
  new Stalled(
    'AddressTaken',
    `${holder} has the address ${address}; choose another spec.providerVsphereSpec.vcenterKcpIp${otherwise}`,
  );

async function onHarvester(request: Request): Promise<Fixed> {
  const { account } = request;
  const { targetNamespaces, podCIDR, serviceCIDR } = harvesterAccount.parse(
    account.spec.harvester ?? {},
  );
  if (overlaps(podCIDR, serviceCIDR)) {
    throw new Stalled(
      'InvalidNetwork',
      `podCIDR ${podCIDR} overlaps serviceCIDR ${serviceCIDR}; an administrator must correct spec.harvester of CloudAccount ${account.metadata.name}`,
    );
  }
  const { template, source } = await readTemplate(
    request,
    harvesterClusterTemplates,
    'clusterTemplate',
  );
  const cluster = checked(harvesterClusterSpec, template.spec?.template.spec, source);
  if (!isOpenTo(cluster.targetNamespace, targetNamespaces)) {
    throw new Stalled(
      'InvalidTemplate',
      `${source} has the targetNamespace ${cluster.targetNamespace}, which CloudAccount ${account.metadata.name} does not allow; choose one of ${targetNamespaces.join(', ')}`,
    );
  }
  const [master, worker] = [await machineOf(request, 'master'), await machineOf(request, 'worker')];
  return { harvester: { cluster, master, worker }, ranges: { podCIDR, serviceCIDR } };
}

async function machineOf(request: Request, role: MachineRole): Promise<HarvesterMachineSpec> {
  const { spec, account } = request;
  const { template, source } = await readTemplate(
    request,
    harvesterMachineTemplates,
    `${role}Template`,
  );
  const given = template.spec?.template?.spec;
  const volumes = given?.volumes.map((volume) => {
    if (volume.volumeType !== 'image') return volume;
    if (volume.imageName) checkImageVersion(volume.imageName, spec, account);
    return { ...volume, imageName: volume.imageName || chooseImage(spec, account).name };
  });
  const machine = checked(
    harvesterMachineSpec,
    given && { ...given, volumes, providerID: undefined },
    source,
  );
  if (!machine.volumes.some(({ volumeType }) => volumeType === 'image')) {
    throw new Stalled(
      'InvalidTemplate',
      `${source} has nothing to boot from; add a volume of volumeType image`,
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

async function readTemplate<T extends KubeObject>(
  { namespace, spec, account, hub }: Request,
  kind: Resource<T>,
  field: 'clusterTemplate' | `${MachineRole}Template`,
): Promise<{ template: T; source: string }> {
  const own = spec.providerHarvesterSpec?.[field];
  const name = own ?? account.spec.harvester?.[field];
  if (!name) {
    throw new Stalled(
      'TemplateNotFound',
      `CloudAccount ${account.metadata.name} has no default ${field}; name a ${kind.kind} in spec.providerHarvesterSpec.${field}`,
    );
  }
  const key = { namespace: own ? namespace : SYSTEM_NAMESPACE, name };
  const template = await hub.get(kind, key);
  const source = `${kind.kind} ${keyText(key)}`;
  if (template) return { template, source };
  const reference = own
    ? `spec.providerHarvesterSpec.${field}`
    : `spec.harvester.${field} of CloudAccount ${account.metadata.name}`;
  throw new Stalled(
    'TemplateNotFound',
    `${source} does not exist; create it, or correct ${reference}`,
  );
}

function checked<T>(schema: z.ZodType<T>, spec: unknown, source: string): T {
  const { data, error } = schema.safeParse(spec);
  if (data) return data;
  const problems = spec ? problemsOf(error).join('; ') : 'it has no spec.template.spec';
  throw new Stalled('InvalidTemplate', `${source} cannot be built from (${problems}); correct it`);
}
