import { setTimeout as sleep } from 'node:timers/promises';
import {
  ipPools,
  loadBalancers,
  virtualMachines,
  vmImages,
  vmInstances,
} from '../../../../activities/providers/harvester/resources.ts';
import { messageOf } from '../../../common/failures.ts';
import type { Logger } from '../../../common/log.ts';
import {
  nodes,
  secrets,
  secretText,
  services,
  storageClasses,
  volumeClaims,
} from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { ignoring } from '../../../kube/errors.ts';
import { listWatch } from '../../../kube/list-watch.ts';
import { keyText, metadataOf, type KubeObject, type Resource } from '../../../kube/objects.ts';
import type { SimulatedMachine } from '../machine.ts';
import { selects, tendBalancer } from './harvester-balancers.ts';
import { bootImageOf, tendVm, userDataSecretOf } from './harvester-vms.ts';

const RETRY_MS = 200;

/** Stands in for Harvester's and KubeVirt's controllers. Returns what lists the running VMs. */
export function simulateHarvester(
  client: KubeClient,
  log: Logger,
  signal: AbortSignal,
): () => Promise<SimulatedMachine[]> {
  let changed = Promise.withResolvers<void>();
  const mirror = <T extends KubeObject>(resource: Resource<T>): ReadonlyMap<string, T> =>
    listWatch(client, resource, { signal, onChange: () => changed.resolve() }).objects;
  const [vms, instances, balancers] = [
    mirror(virtualMachines),
    mirror(vmInstances),
    mirror(loadBalancers),
  ];
  const stock = {
    instances,
    images: mirror(vmImages),
    claims: mirror(volumeClaims),
    classes: mirror(storageClasses),
    hosts: mirror(nodes),
    secrets: mirror(metadataOf(secrets)),
  };
  mirror(ipPools);
  mirror(services);

  async function run(): Promise<void> {
    while (!signal.aborted) {
      await changed.promise;
      changed = Promise.withResolvers<void>();
      const chores = [
        ...[...vms.values()].map((vm) => () => tendVm(client, vm, stock)),
        ...[...balancers.values()].map((balancer) => () => tendBalancer(client, balancer.metadata)),
      ];
      for (const chore of chores) {
        await chore()
          .catch(ignoring(404, 409))
          .catch((error: unknown) => {
            log.warn({ error: messageOf(error) }, 'the Harvester stand-in failed');
            void sleep(RETRY_MS).then(() => changed.resolve());
          });
      }
    }
  }
  void run();

  return () =>
    Promise.resolve(
      [...vms.values()].flatMap((vm): SimulatedMachine[] => {
        const instance = instances.get(keyText(vm.metadata));
        if (!instance) return [];
        const { namespace, uid = '' } = vm.metadata;
        const isBehind = (endpoint: string): boolean =>
          [...balancers.values()].some(
            (balancer) =>
              selects(balancer, instance) &&
              balancer.spec.listeners?.some(
                ({ port, backendPort }) =>
                  backendPort === 6443 && `${balancer.status?.address}:${port}` === endpoint,
              ),
          );
        return [
          {
            id: uid,
            providerID: `harvester://${uid}`,
            address: instance.status?.interfaces?.[0]?.ipAddress,
            image: () => Promise.resolve(bootImageOf(vm, stock)),
            bootData: async () =>
              secretText(
                await client.get(secrets, { namespace, name: userDataSecretOf(vm) }),
                'userdata',
              ),
            isBehind: (endpoint) => Promise.resolve(isBehind(endpoint)),
          },
        ];
      }),
    );
}
