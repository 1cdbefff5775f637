import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { referrerOf, vmIdentityOf } from '../../activities/cluster-api/identities.ts';
import { virtualMachines, vmInstances } from '../../activities/providers/harvester/resources.ts';
import { withHarvester } from '../../activities/providers/harvester/session.ts';
import { vmStatusOf } from '../../activities/providers/harvester/vm-status.ts';
import { isVmOf } from '../../activities/providers/harvester/vms.ts';
import { harvesterMachines, type HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { harvesterMachineLifecycle } from '../../src/cluster-api/harvester-machine/lifecycle.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf } from '../../src/common/failures.ts';
import { subjectOf } from '../../src/runtime/lifecycle.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import { wake } from '../../temporal/signals.ts';
import type { ProcessContext } from '../process-context.ts';
import type { Cache } from '../watcher/cache.ts';

/** The reasons with which a run ends when it has looked at its VM. */
const SETTLED = ['VMRunning', 'VMStopped', 'VMStarting', 'NoAddress'];

/**
 * Wakes a HarvesterMachine whose VM no longer stands as its status says. One round costs two lists
 * for each cluster's place on Harvester, however many machines it has.
 */
export class VmMonitor {
  readonly #cache: Cache;
  readonly #temporal: Client;
  readonly #context: ProcessContext;
  /** The places being looked at, so that one that does not answer delays no other. */
  readonly #busy = new Set<string>();

  constructor(cache: Cache, temporal: Client, context: ProcessContext) {
    this.#cache = cache;
    this.#temporal = temporal;
    this.#context = context;
  }

  async run(intervalMs: number): Promise<void> {
    const { log, signal } = this.#context;
    while (!signal.aborted) {
      const settled = [...this.#cache.objects(harvesterMachines).values()].filter((machine) =>
        SETTLED.includes(lastReportOf(harvesterMachineLifecycle, machine)?.reason ?? ''),
      );
      const byPlace = Map.groupBy(settled, ({ metadata, status }) =>
        digest([metadata.namespace, status?.home]),
      );
      for (const [place, machines] of byPlace) {
        if (this.#busy.has(place)) continue;
        this.#busy.add(place);
        this.#compare(machines)
          .catch((error: unknown) =>
            log.warn(
              { namespace: machines[0]?.metadata.namespace, error: messageOf(error) },
              'could not look at VMs',
            ),
          )
          .finally(() => this.#busy.delete(place));
      }
      await sleep(intervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #compare(machines: HarvesterMachine[]): Promise<void> {
    const { hub, signal } = this.#context;
    const [first] = machines;
    const home = first?.status?.home;
    if (!first || !home) return;
    const within = { namespace: home.targetNamespace };
    const referrer = referrerOf(first);
    const [vms, instances] = await withHarvester(
      { hub, location: home, referrer, signal },
      ({ client }) =>
        Promise.all([client.list(virtualMachines, within), client.list(vmInstances, within)]),
    );
    for (const machine of machines) {
      const isNamesake = ({ metadata }: { metadata: { name: string } }): boolean =>
        metadata.name === machine.metadata.name;
      const vm = vms.find((each) => isNamesake(each) && isVmOf(vmIdentityOf(machine), each));
      const { state, addresses } = vmStatusOf(vm, instances.find(isNamesake));
      const recorded = machine.status?.addresses?.map(({ address }) => address) ?? [];
      if (
        state !== lastReportOf(harvesterMachineLifecycle, machine)?.reason ||
        addresses.join() !== recorded.join()
      ) {
        await wake(this.#temporal, subjectOf(harvesterMachineLifecycle, machine));
      }
    }
  }
}
