// On which of Harvester's hosts a VM runs.
import type { NodeAffinity } from '../../../src/api/affinity.ts';
import type { Labels } from '../../../src/api/cluster-labels.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import { markOf } from '../../../src/api/names.ts';
import type { WorkerPool } from '../../../src/api/worker-pools.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import { MACHINE_TYPE_LABEL, machineTypeOf, ROLE_LABEL, type GuestCluster } from './marks.ts';
import { HOST_LABEL, ZONE_LABEL, type VirtualMachine } from './resources.ts';
import type { HarvesterSession } from './session.ts';

export interface Placement {
  /** The failure domain, as a label that the VM's host must have. */
  domain?: { key: string; value: string };
  /** A host that the VM should run on if it can. */
  preferredHost?: string;
}

/** A witness host runs only etcd. */
const WITNESS_LABEL = 'node-role.harvesterhci.io/witness';

interface FailureDomains {
  /** The label that holds their names. */
  key: string;
  names: string[];
}

/** The labels of each host that can run VMs. */
export const listHostLabels = async ({ client }: HarvesterSession): Promise<Labels[]> =>
  (await client.list(metadataOf(nodes)))
    .map(({ metadata }) => metadata.labels ?? {})
    .filter((host) => !host[WITNESS_LABEL]);

export const zonesOf = (hosts: Labels[]): string[] =>
  [...new Set(hosts.flatMap((host) => host[ZONE_LABEL] ?? []))].toSorted();

/** The zones if every host has one, or else the hosts. */
export async function fetchFailureDomains(harvester: HarvesterSession): Promise<FailureDomains> {
  const hosts = await listHostLabels(harvester);
  const key = hosts.every((host) => host[ZONE_LABEL]) ? ZONE_LABEL : HOST_LABEL;
  return { key, names: [...new Set(hosts.flatMap((host) => host[key] ?? []))].toSorted() };
}

export function findDomain(
  { key, names }: FailureDomains,
  value: string,
): NonNullable<Placement['domain']> {
  if (names.includes(value)) return { key, value };
  throw new Stalled(
    'FailureDomainNotFound',
    `Harvester has no ${key === ZONE_LABEL ? 'zone' : 'host'} ${value} (it has ${formatList(names)}); correct failureDomain, or add it and run "slipway retry"`,
  );
}

const termsOf = (affinity: NodeAffinity | undefined) =>
  affinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];

/** Whether a template lets its VMs run in this zone. */
export function allowsZone(
  { failureDomain, nodeAffinity }: HarvesterMachineSpec,
  zone: string,
): boolean {
  return failureDomain ? failureDomain === zone : !excludesZone(nodeAffinity, zone);
}

function excludesZone(affinity: NodeAffinity | undefined, zone: string): boolean {
  const terms = termsOf(affinity);
  return (
    terms.length > 0 &&
    terms.every(({ matchExpressions = [] }) =>
      matchExpressions.some(({ key, operator, values = [] }) => {
        if (key !== ZONE_LABEL) return false;
        return values.includes(zone) ? operator === 'NotIn' : operator === 'In';
      }),
    )
  );
}

/** Keeps a VM in the zone that was chosen for it, unless its template excludes that zone. */
export function confineToZone<T extends Placement>(
  placement: T,
  { nodeAffinity }: HarvesterMachineSpec,
  zone: string | undefined,
): T {
  if (!zone || placement.domain || excludesZone(nodeAffinity, zone)) return placement;
  return { ...placement, domain: { key: ZONE_LABEL, value: zone } };
}

/** The zone to which a VM is confined. Unlike the zone of its host, it is known while the VM is halted. */
export function confinedZoneOf({ spec }: VirtualMachine): string | undefined {
  const zones = termsOf(spec.template.spec.affinity?.nodeAffinity).map(
    ({ matchExpressions = [] }) =>
      matchExpressions.findLast(
        ({ key, operator, values }) =>
          key === ZONE_LABEL && operator === 'In' && values?.length === 1,
      )?.values?.[0],
  );
  return new Set(zones).size === 1 ? zones[0] : undefined;
}

/** `confineToZone` would let the template win, and the pool would never have its machines where it wants them. */
export function checkTemplateAllowsZones(
  { name, zones = [] }: WorkerPool,
  template: HarvesterMachineSpec,
): void {
  const excluded = zones.find((zone) => !allowsZone(template, zone));
  if (!excluded) return;
  throw new Stalled(
    'InvalidTemplate',
    `the template of pool ${name} keeps its VMs out of zone ${excluded}; correct the pool's zones, or give it a harvester.template without that failureDomain or nodeAffinity`,
  );
}

export async function checkZonesExist(
  harvester: HarvesterSession,
  { name, zones }: WorkerPool,
): Promise<void> {
  if (!zones) return;
  const present = zonesOf(await listHostLabels(harvester));
  const unknown = zones.find((zone) => !present.includes(zone));
  if (!unknown) return;
  throw new Stalled(
    'ZoneNotFound',
    `Harvester has no zone ${unknown} (it has ${formatList(present, 10) || 'none'}); correct the zones of pool ${name}, or label its hosts with ${ZONE_LABEL} and run "slipway retry"`,
  );
}

/**
 * Places a master in the failure domain that Cluster API chose to spread it. A host is only preferred,
 * because a VM that must stay on one host cannot migrate, and so blocks Harvester's maintenance.
 */
export async function spreadTo(
  harvester: HarvesterSession,
  spec: HarvesterMachineSpec,
  name: string,
): Promise<Placement> {
  const domains = await fetchFailureDomains(harvester);
  if (domains.key === HOST_LABEL) return { preferredHost: name };
  return confineToZone({}, spec, findDomain(domains, name).value);
}

export function affinityOf(
  { guest, role, spec }: { guest: GuestCluster; role: string; spec: HarvesterMachineSpec },
  { domain, preferredHost }: Placement,
) {
  // The original provider's masters have the machine type too, but not Slipway's labels.
  const matchLabels =
    role === 'master'
      ? { [MACHINE_TYPE_LABEL]: machineTypeOf(guest) }
      : { ...markOf(guest), [ROLE_LABEL]: role };
  // If these were required, three masters on three hosts could neither migrate nor be replaced.
  const weights: Record<string, number> =
    role === 'master' ? { [HOST_LABEL]: 100, [ZONE_LABEL]: 50 } : { [HOST_LABEL]: 1 };
  return {
    nodeAffinity: preferring(preferredHost, confinedTo(domain, spec.nodeAffinity)),
    podAffinity: spec.workloadAffinity,
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: Object.entries(weights).map(
        ([topologyKey, weight]) => ({
          weight,
          podAffinityTerm: { topologyKey, labelSelector: { matchLabels } },
        }),
      ),
    },
  };
}

function preferring(
  host: string | undefined,
  affinity: NodeAffinity | undefined,
): NodeAffinity | undefined {
  if (!host) return affinity;
  const preference = { matchExpressions: [{ key: HOST_LABEL, operator: 'In', values: [host] }] };
  return {
    ...affinity,
    preferredDuringSchedulingIgnoredDuringExecution: [
      ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []),
      { weight: 100, preference },
    ],
  };
}

/** A host needs to match only one term, so every term must require the domain. */
function confinedTo(
  domain: Placement['domain'],
  affinity: NodeAffinity | undefined,
): NodeAffinity | undefined {
  if (!domain) return affinity;
  const given = termsOf(affinity);
  const nodeSelectorTerms = (given.length > 0 ? given : [{}]).map(
    (term: (typeof given)[number]) => ({
      ...term,
      matchExpressions: [
        ...(term.matchExpressions ?? []),
        { key: domain.key, operator: 'In', values: [domain.value] },
      ],
    }),
  );
  return { ...affinity, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}
