// An account's limits approve small machines by themselves, and leave any other to a person.
import { expect, test } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import { decide, fetchClaimedCluster, untilError } from '../../support/clusters/claims.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { awsError } from '../../support/providers/aws.ts';
import { untilStatus, userWithRole } from '../../support/sandbox/sandbox.ts';

const limitsWith = (autoApproveSize) => ({
  limits: [{ namespaces: ['*'], machines: 9, autoApprove: true, autoApproveSize }],
});
const untilAwaiting = (claim, text) =>
  untilStatus(clusterClaims, claim, { phase: 'Awaiting', message: expect.stringContaining(text) });

test('a requester cannot get machines approved automatically that the account does not name', async () => {
  const team = await newTeamForTest(limitsWith());
  // An approved claim stops at its first call to AWS, so that the test builds nothing.
  team.gate.on('*', () => awsError('AuthFailure'));
  const { client } = await userWithRole('slipway-requester', team.namespace);
  const providerAwsSpec = { workerType: 'p4d.24xlarge', workerDiskSize: 16_000 };
  const claim = await team.claim({ providerAwsSpec }, { client });
  await untilAwaiting(
    claim,
    'each worker has the type p4d.24xlarge (allowed: t3.medium) and 16000Gi of disk (allowed: up to 20Gi)',
  );
  expect(team.gate.calls).toEqual([]);

  await expect(team.editAccount(limitsWith({ cpus: 96 }))).rejects.toThrow('instanceTypes on AWS');
  await team.editAccount(
    limitsWith({ instanceTypes: ['t3.medium', 'p4d.24xlarge'], disk: '16Ti' }),
  );
  await untilError(claim, 'CredentialsRefused', /AWS/);
});

test('an automatic approval does not cover a template that grows afterwards', async () => {
  const allowed = { cpus: 2, memory: '4Gi', disk: '20Gi' };
  const team = await newTeamForTest(limitsWith(allowed), 'Harvester');
  await team.editTemplate(harvesterMachineTemplates, { sshKeyPair: 'lost' });
  const { client } = await userWithRole('slipway-requester', team.namespace);
  const claim = await team.claim({}, { client });
  await untilError(claim, 'KeyPairNotFound', /lost/);

  await team.editTemplate(harvesterMachineTemplates, { sshKeyPair: 'default/sandbox', cpu: 64 });
  await untilAwaiting(claim, '64 CPUs (allowed: up to 2)');
  expect(await fetchClaimedCluster(claim)).toBeUndefined();

  // A person's approval has no size.
  await team.editTemplate(harvesterMachineTemplates, { networks: ['lost'] });
  await untilError(await decide(claim, 'Approved'), 'NetworkNotFound', /lost/);
});
