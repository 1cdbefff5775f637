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
import {
  keyText,
  metadataOf,
  uidOf,
  type KubeObject,
  type Resource,
} from '../../../kube/objects.ts';
import type { SimulatedMachine } from '../machine.ts';
import { selectsInstance, reconcileBalancer } from './harvester-balancers.ts';
import { bootImageOf, reconcileVm, userDataSecretOf } from './harvester-vms.ts';

const RETRY_MS = 200;

/** Stands in for Harvester's and KubeVirt's controllers. Returns a function that lists the running VMs. */
export function simulateHarvester(
  client: KubeClient,
  log: Logger,
  signal: AbortSignal,
): () => Promise<SimulatedMachine[]> {
  let changed = Promise.withResolvers<void>();
  const watch = <T extends KubeObject>(resource: Resource<T>): ReadonlyMap<string, T> =>
    listWatch(client, resource, { signal, onChange: () => changed.resolve() }).objects;
  const [vms, instances, balancers] = [
    watch(virtualMachines),
    watch(vmInstances),
    watch(loadBalancers),
  ];
  const cached = {
    instances,
    images: watch(vmImages),
    claims: watch(volumeClaims),
    classes: watch(storageClasses),
    hosts: watch(nodes),
    secrets: watch(metadataOf(secrets)),
  };
  // Nothing reads these two caches, but a change in them must start a new pass.
  watch(ipPools);
  watch(services);

  async function run(): Promise<void> {
    while (!signal.aborted) {
      await changed.promise;
      changed = Promise.withResolvers<void>();
      const tasks = [
        ...[...vms.values()].map((vm) => () => reconcileVm(client, vm, cached)),
        ...[...balancers.values()].map(
          (balancer) => () => reconcileBalancer(client, balancer.metadata),
        ),
      ];
      for (const task of tasks) {
        await task()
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
        const uid = uidOf(vm);
        const isBehind = (endpoint: string): boolean =>
          [...balancers.values()].some(
            (balancer) =>
              selectsInstance(balancer, instance) &&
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
            image: () => Promise.resolve(bootImageOf(vm, cached)),
            async bootData() {
              const key = userDataSecretOf(vm);
              return key && secretText(await client.get(secrets, key), 'userdata');
            },
            isBehind: (endpoint) => Promise.resolve(isBehind(endpoint)),
          },
        ];
      }),
    );
}
