// A ProvisionedCluster that no claim asked for gets nothing that is another cluster's or another team's.
import { expect, test } from 'vitest';
import { clusterSecretName } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { decide, deleteCluster, fetchClaimedCluster } from '../../support/clusters/claims.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { awsError } from '../../support/providers/aws.ts';
import {
  hub,
  newNamespace,
  untilStatus,
  userWithRole,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

test("a ProvisionedCluster cannot use another's id, nor an account that is closed to its namespace", async () => {
  const team = await newTeamForTest();
  // The build stops once it has a network and keys, which is all that the test needs.
  team.gate.on('RunInstances', (forward, { DryRun }) =>
    DryRun ? forward() : awsError('InstanceLimitExceeded'),
  );
  const claim = await decide(await team.claim(), 'Approved');
  await untilStatus(
    provisionedClusters,
    { metadata: { namespace: team.namespace, name: 'dev' } },
    withReadyReason('QuotaExceeded'),
  );
  const { spec } = await fetchClaimedCluster(claim);
  const callsBefore = team.gate.calls.length;

  const namespace = await newNamespace();
  const { client } = await userWithRole('slipway-requester', namespace);
  await expect(
    client.create(provisionedClusters, { metadata: { namespace, name: 'dev' }, spec }),
  ).rejects.toMatchObject({ code: 403 });

  const built = { 'slipway.dev/built-at': '2026-01-01T00:00:00Z' };
  const impostors = [
    ['copy', built, spec.id, 'DuplicateID'],
    ['detached', { 'slipway.dev/detach': 'detached' }, spec.id, 'DuplicateID'],
    ['unclaimed', {}, 'a'.repeat(16), 'AccountNotFound'],
  ];
  await Promise.all(
    impostors.map(async ([name, annotations, id, reason]) => {
      const impostor = await hub.create(provisionedClusters, {
        metadata: { namespace, name, annotations },
        spec: { ...spec, clusterName: name, id },
      });
      await untilStatus(provisionedClusters, impostor, withReadyReason(reason));
      expect(await hub.list(secrets, { namespace })).toEqual([]);
      await deleteCluster(impostor);
    }),
  );

  expect(team.gate.actions().slice(callsBefore)).toEqual([]);
  const keys = { namespace: 'slipway-system', name: clusterSecretName(spec, 'ca') };
  expect(await hub.get(secrets, keys)).toBeDefined();
});
