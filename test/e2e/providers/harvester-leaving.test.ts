// What Slipway does on Harvester before it destroys a machine. Tests call the provider directly.
import { afterEach, beforeEach, expect, test } from 'vitest';
import {
  loadBalancers,
  virtualMachines,
  vmInstances,
} from '../../../activities/providers/harvester/resources.ts';
import { pods, serviceAccounts } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { selectsInstance } from '../../../src/sandbox/simulator/platforms/harvester-balancers.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { draftCluster, MASTER } from '../../support/providers/draft-cluster.ts';
import { harvester, harvesterError } from '../../support/providers/harvester.ts';
import { eventually } from '../../support/sandbox/sandbox.ts';

let team, draft, key, instance;

beforeEach(async () => {
  team = await newTeam({}, 'Harvester');
  draft = await draftCluster(team);
  const [master] = await draft.build();
  key = { namespace: team.namespace, name: master.nodeName };
  await eventually(async () => {
    instance = await harvester.get(vmInstances, key);
    expect(instance).toBeDefined();
  });
});
afterEach(async () => {
  team.gate.reset();
  await draft.tearDown();
  await team.cleanUp();
});

const fetchBalancer = async () =>
  (await harvester.list(loadBalancers, { namespace: team.namespace }))[0];

/** What Harvester's controller does when the balancer, or an instance that still matches it, has changed. */
async function reconcileBackends() {
  const balancer = await fetchBalancer();
  const backendServers = (await harvester.list(vmInstances, { namespace: team.namespace }))
    .filter((each) => selectsInstance(balancer, each))
    .map(({ status }) => status.interfaces[0].ipAddress);
  await harvester.patch(loadBalancers, balancer.metadata, { status: { backendServers } });
  return backendServers;
}

test('a master leaves the load balancer, though Harvester does not notice the lost label, and can come back', async () => {
  const { ipAddress } = instance.status.interfaces[0];
  expect(await reconcileBackends()).toEqual([ipAddress]);
  team.gate.on('PATCH loadbalancers', (forward) => forward().finally(reconcileBackends));

  await draft.once((provider) => provider.leaveBalancer(MASTER));
  const balancer = await fetchBalancer();
  expect(balancer.status.backendServers).toEqual([]);
  const { labels } = (await harvester.get(virtualMachines, key)).spec.template.metadata;
  expect(
    selectsInstance(balancer, { metadata: { ...key, labels } }),
    "Harvester would copy the template's labels to the instance",
  ).toBe(false);

  await draft.once((provider) => provider.rejoinBalancer(MASTER));
  expect(await reconcileBackends()).toEqual([ipAddress]);
});

test('an account that may not patch instances does not wait for the load balancer', async () => {
  await reconcileBackends();
  team.gate.on('PATCH virtualmachineinstances', () => harvesterError(403));
  await expect(draft.once((provider) => provider.leaveBalancer(MASTER))).resolves.toBeUndefined();
  expect(await reconcileBackends()).toHaveLength(1);
});

test("a machine's console output is the log of its own Pod", async () => {
  const { namespace } = team;
  const fetchOutput = () => draft.once((provider) => provider.fetchConsoleOutput(MASTER));
  // The stand-in has no kubelet, so the gate answers for the log.
  team.gate.on('GET pods', (forward, { name, url }) =>
    name ? new Response(`${name}: ${/\/log\?container=([\w-]+)/.exec(url)?.[1]}`) : forward(),
  );
  const createPod = (name, uid) =>
    harvester.create(pods, {
      metadata: { namespace, name, labels: { 'kubevirt.io/created-by': uid } },
      spec: { containers: [{ name: 'compute', image: 'example.invalid/launcher:1' }] },
    });
  await harvester
    .create(serviceAccounts, { metadata: { namespace, name: 'default' } })
    .catch(ignoring(409));

  await createPod('of-another-vm', 'another');
  expect(await fetchOutput()).toBeUndefined();
  await createPod('of-the-master', instance.metadata.uid);
  expect(await fetchOutput()).toBe('of-the-master: guest-console-log');
});
