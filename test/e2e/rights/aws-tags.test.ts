// The usual policy of a cloud controller lets any master write any tag, so a tag proves nothing.
import { expect, test } from 'vitest';
import { newTeamWithLeakCheck } from '../../support/clusters/teams.ts';
import { ec2, elb, secretsManager, tagOf } from '../../support/providers/aws.ts';
import { draftCluster, MASTER, WORKER } from '../../support/providers/draft-cluster.ts';

const instanceIdOf = ({ providerID }) => providerID.split('/').at(-1);
const marksOf = ({ cluster: { spec } }, part) => [
  { Key: 'slipway.dev/cluster-id', Value: spec.id },
  { Key: 'slipway.dev/part', Value: part },
  { Key: `kubernetes.io/cluster/${spec.id}`, Value: 'owned' },
];

test("retagging neither gets an instance another cluster's keys, nor gets that cluster's machines destroyed", async () => {
  const { team } = await newTeamWithLeakCheck();
  const [ours, theirs] = [await draftCluster(team), await draftCluster(team)];
  await Promise.all([ours.prepare(), theirs.prepare()]);
  const { id } = ours.cluster.spec;
  const retag = (instance, ...marks) =>
    ec2.createTags({ Resources: [instanceIdOf(instance)], Tags: marksOf(...marks) });

  // Their instance poses as our master before we have launched it.
  const impostor = await theirs.launch(MASTER);
  theirs.cluster.status.machines = [impostor];
  await retag(impostor, ours, MASTER.name);
  const [master, worker] = [await ours.launch(MASTER), await ours.launch(WORKER)];
  expect(master.providerID).not.toBe(impostor.providerID);
  ours.cluster.status.machines = [master, worker];

  // Our master, balancer and security group are tagged as theirs, and our worker as our master.
  await retag(master, theirs, WORKER.name);
  await retag(worker, ours, MASTER.name);
  const theirCloudTag = marksOf(theirs).slice(-1);
  const { LoadBalancers } = await elb.describeLoadBalancers({ Names: [`slipway-${id}`] });
  await elb.addTags({ ResourceArns: [LoadBalancers[0].LoadBalancerArn], Tags: theirCloudTag });
  const ourGroup = { Filters: [{ Name: 'group-name', Values: [`slipway-${id}-balancer`] }] };
  const { SecurityGroups } = await ec2.describeSecurityGroups(ourGroup);
  await ec2.createTags({ Resources: [SecurityGroups[0].GroupId], Tags: theirCloudTag });

  await ours.once((provider) => provider.sendBootData(MASTER, '#cloud-config\n'));
  const bootData = await secretsManager.describeSecret({
    SecretId: `slipway/${id}/${MASTER.name}`,
  });
  expect(tagOf(bootData, 'slipway.dev/instance').split('/').at(-1)).toBe(instanceIdOf(master));

  await theirs.tearDown();
  expect(new Set(await ours.once((provider) => provider.findMachines()))).toEqual(
    new Set([master, worker]),
  );
  expect(
    (await elb.describeLoadBalancers({ Names: [`slipway-${id}`] })).LoadBalancers,
  ).toHaveLength(1);
  expect((await ec2.describeSecurityGroups(ourGroup)).SecurityGroups).toHaveLength(1);
  await ours.tearDown();
});
