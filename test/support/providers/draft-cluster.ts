// Calls a provider from the test's own process, as the worker would for a team's claim.
import { randomBytes } from 'node:crypto';
import { platforms } from '../../../activities/providers/index.ts';
import { PlatformClients } from '../../../activities/providers/platform-clients.ts';
import { planClaim } from '../../../src/clusters/claims/claim-plan.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { hub } from '../sandbox/sandbox.ts';

export const MASTER = { name: 'dev-master-0', role: 'master' };
export const WORKER = { name: 'dev-worker-0', role: 'worker' };

const ATTEMPTS = 40;

export async function draftCluster(
  team,
  more,
  { namespace = team.namespace, platformClients = new PlatformClients() } = {},
) {
  const claim = { metadata: { namespace: team.namespace }, spec: team.claimSpec(more) };
  const { account, spec } = await planClaim(claim, hub, platforms);
  const cluster = {
    metadata: { namespace, name: spec.clusterName },
    spec: { ...spec, id: randomBytes(8).toString('hex') },
    status: {},
  };
  const once = (work) =>
    platformClients.withProvider(
      { hub, cluster, account, signal: AbortSignal.timeout(120_000) },
      work,
    );

  /** Runs one step, and retries it as Temporal would. */
  async function step(work) {
    for (let attempt = 1; ; attempt++) {
      try {
        return await once(work);
      } catch (error) {
        if (error instanceof Stalled || attempt === ATTEMPTS) throw error;
      }
    }
  }

  async function prepare() {
    cluster.status.image = await step((provider) => provider.preflight());
    await step((provider) => provider.ensureNetwork());
    cluster.status.endpoint = await step((provider) => provider.ensureEndpoint());
  }
  const launch = (machine) =>
    step(async (provider) => {
      // The cluster is not on the hub, so an address has no status to be recorded in.
      const address = await provider.reserveAddress?.(machine, async () => {});
      return provider.ensureMachine({ ...machine, address }, cluster.status.image);
    });

  return {
    cluster,
    account,
    once,
    step,
    prepare,
    launch,
    /** Its machines never become nodes, since their boot data has no kubeadm in it. */
    async build(bootData = '#cloud-config\nfinal_message: done\n') {
      await prepare();
      const instances = [];
      for (const machine of [MASTER, WORKER]) {
        instances.push(await launch(machine));
        await step((provider) => provider.sendBootData(machine, bootData));
      }
      return instances;
    },
    /** Uses no record of what was made, as if the hub had lost the cluster's status. */
    async tearDown() {
      for (const machine of await step((provider) => provider.findMachines())) {
        await step((provider) => provider.removeMachine(machine));
      }
      await step((provider) => provider.removeEndpoint());
      await step((provider) => provider.removeNetwork());
    },
  };
}
