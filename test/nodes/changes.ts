// Changes a cluster of real nodes, and asks its etcd about the result.
import { expect } from 'vitest';
import { clusterUpdateClaims } from '../../src/api/cluster-update-claim.ts';
import { decideUpdate } from '../support/clusters/built-clusters.ts';
import { hub } from '../support/sandbox/sandbox.ts';
import { etcdctlIn } from './inspect.ts';

export const nodeOf = (farm, { providerID }) =>
  farm.nodes().find(({ machine }) => machine.providerID === providerID);

export async function update(farm, dev, spec, meanwhile = async () => {}) {
  const claim = await decideUpdate(await dev.request(spec), 'Approved');
  await meanwhile();
  const { message, conditions } = await farm.eventually(async () => {
    const { status } = await hub.get(clusterUpdateClaims, claim.metadata);
    expect(status.conditions, status.message).toContainEqual(
      expect.objectContaining({ type: expect.stringMatching(/^(Ready|Stalled)$/), status: 'True' }),
    );
    return status;
  }, 540_000);
  expect(conditions[0], message).toMatchObject({ type: 'Ready', status: 'True' });
}

/** Each master must have one healthy, voting member of etcd, and there may be no other member. */
export async function expectEtcdOnMasters(farm, dev) {
  const masters = await dev.machines('master');
  const first = nodeOf(farm, masters[0]);
  const { members } = await etcdctlIn(first, 'member', 'list');
  expect(new Map(members.map(({ name, isLearner = false }) => [name, isLearner]))).toEqual(
    new Map(masters.map(({ nodeName }) => [nodeName, false])),
  );
  await farm.eventually(async () => {
    const answers = await etcdctlIn(first, 'endpoint', 'health', '--cluster');
    expect(answers.map(({ health }) => health)).toEqual(masters.map(() => true));
  });
}
