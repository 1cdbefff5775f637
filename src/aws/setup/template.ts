// The CloudFormation template for one account. It creates no access key, because a stack shows its
// outputs to everyone who may describe it.
import { backupStatements } from './backup-policy.ts';
import {
  lookUpNodes,
  machineStatements,
  serviceBalancerStatements,
  storageStatements,
} from './cluster-policies.ts';
import { policyDocument, type Action, type Statement } from './iam.ts';
import { iamNamesOf, type AwsSetup } from './setup.ts';
import { managePeeringUsers, slipwayStatements } from './slipway-policy.ts';

const resource = (type: string, Properties: object) => ({ Type: `AWS::IAM::${type}`, Properties });

const refs = (...logicalIds: string[]) => logicalIds.map((Ref) => ({ Ref }));

const trust = (Principal: object, ...more: Action[]) =>
  policyDocument([{ Effect: 'Allow', Principal, Action: ['sts:AssumeRole', ...more] }]);

export const TRUST_EC2 = trust({ Service: 'ec2.amazonaws.com' });

const role = (RoleName: string, AssumeRolePolicyDocument: object) =>
  resource('Role', { RoleName, AssumeRolePolicyDocument });

const profile = (InstanceProfileName: string, roleId: string) =>
  resource('InstanceProfile', { InstanceProfileName, Roles: refs(roleId) });

const policy = (ManagedPolicyName: string, holders: object, statements: Statement[]) =>
  resource('ManagedPolicy', {
    ManagedPolicyName,
    ...holders,
    PolicyDocument: policyDocument(statements),
  });

export function templateFor(setup: AwsSetup) {
  const names = iamNamesOf(setup);
  const slipway = { [setup.role ? 'Roles' : 'Users']: refs('Slipway') };
  return {
    AWSTemplateFormatVersion: '2010-09-09',
    Description: `The IAM identities for Slipway's CloudAccount ${setup.name}`,
    Resources: {
      // EKS Pod Identity passes its session's tags on, so it cannot assume a role without TagSession.
      Slipway: setup.role
        ? role(names.slipway, trust({ AWS: setup.role.trustedPrincipal }, 'sts:TagSession'))
        : resource('User', { UserName: names.slipway }),
      SlipwayPolicy: policy(names.slipway, slipway, [
        ...slipwayStatements([names.master, names.worker]),
        ...(setup.hasEksPeering ? [managePeeringUsers] : []),
      ]),
      ...(setup.backups && {
        BackupPolicy: policy(
          names.backups,
          slipway,
          backupStatements(setup.backups.bucket, setup.name),
        ),
      }),

      MasterRole: role(names.master, TRUST_EC2),
      MasterProfile: profile(names.master, 'MasterRole'),
      WorkerRole: role(names.worker, TRUST_EC2),
      WorkerProfile: profile(names.worker, 'WorkerRole'),
      MachinePolicy: policy(
        names.machine,
        { Roles: refs('MasterRole', 'WorkerRole') },
        machineStatements,
      ),
      MasterPolicy: policy(names.master, { Roles: refs('MasterRole') }, [
        lookUpNodes,
        ...(setup.hasServiceBalancers ? serviceBalancerStatements : []),
      ]),

      StorageDriver: resource('User', { UserName: names.storage }),
      StoragePolicy: policy(
        names.storage,
        { Users: refs('StorageDriver') },
        storageStatements(setup.namespace),
      ),
    },
  };
}
