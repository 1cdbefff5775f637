// IAM's policy language, and the statements that several policies share.

type Texts = string | string[];

export type Action = `${string}:${string}`;

export type Condition = Partial<
  Record<
    | 'ArnLike'
    | 'ArnNotLike'
    | 'Bool'
    | 'ForAnyValue:StringLike'
    | 'Null'
    | 'StringEquals'
    | 'StringLike'
    | 'StringNotEquals',
    Record<string, Texts>
  >
>;

export interface Statement {
  Sid: string;
  Effect: 'Allow' | 'Deny';
  Action: Action[];
  Resource: Texts;
  Condition?: Condition;
}

const statementWith =
  (Effect: Statement['Effect']) =>
  (Sid: string, Action: Action[], Resource: Texts, Condition?: Condition): Statement => ({
    Sid,
    Effect,
    Action,
    Resource,
    Condition,
  });

export const allow = statementWith('Allow');
export const deny = statementWith('Deny');

/** Without this version IAM takes `${...}` literally, and no machine could read its boot data. */
export const policyDocument = <T>(Statement: T[]) => ({ Version: '2012-10-17', Statement });

export const actions = (service: string, ...names: string[]): Action[] =>
  names.map((name) => `${service}:${name}` as const);

export const ec2Arns = (...types: string[]): string[] =>
  types.map((type) => `arn:*:ec2:*:*:${type}/*`);

export const iamArn = (path: string): string => `arn:*:iam::*:${path}`;

export const BOOT_DATA = 'arn:*:secretsmanager:*:*:secret:slipway/*';

/** The load balancers of API servers, with their parts. */
export const API_BALANCERS = ['listener/net', 'loadbalancer/net', 'targetgroup'].map(
  (type) => `arn:*:elasticloadbalancing:*:*:${type}/slipway-*`,
);

const THROUGH_EC2 = { StringLike: { 'kms:ViaService': 'ec2.*.amazonaws.com' } };

/** EC2 makes these calls in the caller's name if a volume or an image is encrypted with a customer's key. */
export const useDiskKeys = [
  allow(
    'UseKeysThroughEc2',
    actions(
      'kms',
      'Decrypt',
      'DescribeKey',
      'GenerateDataKeyWithoutPlaintext',
      'ReEncryptFrom',
      'ReEncryptTo',
    ),
    '*',
    THROUGH_EC2,
  ),
  allow('GrantKeysToEc2', ['kms:CreateGrant'], '*', {
    ...THROUGH_EC2,
    Bool: { 'kms:GrantIsForAWSResource': 'true' },
  }),
];

/** Elastic Load Balancing makes these calls in the name of whoever creates a load balancer. */
export const prepareBalancers = [
  allow(
    'LetBalancersSeeTheNetwork',
    actions(
      'ec2',
      'DescribeAccountAttributes',
      'DescribeInternetGateways',
      'DescribeSecurityGroups',
      'DescribeSubnets',
      'DescribeVpcs',
      'GetSecurityGroupsForVpc',
    ),
    '*',
  ),
  allow('CreateTheRoleOfBalancers', ['iam:CreateServiceLinkedRole'], '*', {
    StringEquals: { 'iam:AWSServiceName': 'elasticloadbalancing.amazonaws.com' },
  }),
];
