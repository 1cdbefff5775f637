// Chooses a host for a VM, by as much of its affinity as concerns zones and hosts.
import { z } from 'zod';
import {
  HOST_LABEL,
  ZONE_LABEL,
  type VirtualMachine,
  type VirtualMachineInstance,
} from '../../../../activities/providers/harvester/resources.ts';
import { nodeAffinity, podAffinity } from '../../../api/affinity.ts';
import type { KubeObject } from '../../../kube/objects.ts';

const vmSpec = z.object({
  affinity: z
    .object({ nodeAffinity: nodeAffinity.optional(), podAntiAffinity: podAffinity.optional() })
    .default({}),
});

interface NodeTerm {
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

let instancesPlaced = 0;

const fits = ({ metadata: { labels = {} } }: KubeObject, term: NodeTerm | undefined): boolean =>
  (term?.matchExpressions ?? [])
    .filter(({ key, operator }) => [ZONE_LABEL, HOST_LABEL].includes(key) && operator === 'In')
    .every(({ key, values = [] }) => values.some((value) => value === labels[key]));

/** `neighbours` are the instances in the VM's namespace. Hosts that are equally good take turns. */
export function chooseHost(
  vm: VirtualMachine,
  hosts: KubeObject[],
  neighbours: VirtualMachineInstance[],
): KubeObject | undefined {
  const { nodeAffinity: toward, podAntiAffinity: apart } = vmSpec.parse(
    vm.spec.template.spec,
  ).affinity;
  const domainOf = (name: string | undefined, key: string): string | undefined =>
    hosts.find(({ metadata }) => metadata.name === name)?.metadata.labels?.[key];

  function scoreOf(host: KubeObject): number {
    const gains = (toward?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(
      ({ weight, preference }) => (fits(host, preference) ? weight : 0),
    );
    const losses = (apart?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(
      ({ weight, podAffinityTerm: { topologyKey, labelSelector } }) => {
        const domain = host.metadata.labels?.[topologyKey];
        const rivals = neighbours.filter(
          ({ metadata, status }) =>
            domain !== undefined &&
            domainOf(status?.nodeName, topologyKey) === domain &&
            Object.entries(labelSelector?.matchLabels ?? {}).every(
              ([key, value]) => metadata.labels?.[key] === value,
            ),
        );
        return -weight * rivals.length;
      },
    );
    return [...gains, ...losses].reduce((sum, points) => sum + points, 0);
  }

  const [required] =
    toward?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const allowed = hosts.filter((host) => fits(host, required));
  const highest = Math.max(...allowed.map(scoreOf));
  const best = allowed.filter((host) => scoreOf(host) === highest);
  return best[instancesPlaced++ % best.length];
}
