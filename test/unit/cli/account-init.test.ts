import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { initAws } from '../../../src/cli/accounts/init-aws.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { projectPath, run, runSlipway } from '../../support/programs.ts';

const DEFAULTS = { kubernetesVersion: ['v1.34.3'], imageOs: 'ubuntu-24.04', imageOwner: 'self' };

function printedBy(options) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  try {
    initAws({ ...DEFAULTS, ...options });
    return log.mock.calls.join('\n');
  } finally {
    log.mockRestore();
  }
}

const documentOf = (only, options) => parseDocuments(printedBy({ only, ...options }), only)[0];

test('with no option and no hub, it prints a template and an account whose profiles the template makes', async () => {
  const { status, stdout } = await runSlipway(['account', 'init', 'aws'], {
    env: { KUBECONFIG: '/dev/null' },
  });
  expect(status).toBe(0);
  const [{ Resources }, { spec }] = parseDocuments(stdout, 'the output');
  expect(spec.aws.instanceProfiles).toEqual({
    master: Resources.MasterProfile.Properties.InstanceProfileName,
    worker: Resources.WorkerProfile.Properties.InstanceProfileName,
  });
  expect(spec.images).toEqual([
    { version: 'v1.34.3', name: 'capa-ami-ubuntu-24.04-v1.34.3-*', owner: 'self' },
  ]);
  expect(Object.values(Resources).map(({ Type }) => Type)).not.toContain('AWS::IAM::AccessKey');
});

test('a bucket for backups goes into the account and the template, and must be a name', () => {
  const options = { backupBucket: 'kept', backupRegion: 'eu-west-1' };
  expect(documentOf('account', options).spec.backups).toEqual({
    bucket: 'kept',
    region: 'eu-west-1',
  });
  expect(printedBy({ only: 'template', ...options })).toContain('kept/slipway/aws-default/*');
  expect(() => printedBy({ ...options, backupBucket: '*' })).toThrow('name of a bucket');
  expect(() => printedBy({ backupBucket: 'kept' })).toThrow('--backup-region');
});

test('the example account has all that is printed for it, and takes one Elastic IP for each cluster', () => {
  const file = projectPath('examples/cloud-account-aws.yaml');
  const [example] = parseDocuments(readFileSync(file, 'utf8'), file);
  expect(example).toMatchObject(
    documentOf('account', { namespace: 'team-a', name: 'aws-production' }),
  );
  expect(example.spec.aws.network?.natGateways ?? 1).toBe(1);
});

test('the cloud controller is no newer than the oldest version that clusters may have', () => {
  const { spec } = documentOf('account', { kubernetesVersion: ['v1.34.3', 'v1.33.4'] });
  const { source } = spec.addons.find(({ name }) => name === 'cloud-controller');
  expect(source.helm.values.image.tag).toBe('v1.33.0');
});

test.for([
  [undefined, 'arn:aws-cn:iam::111111111111:role/slipway-aws-default'],
  ['222222222222', 'arn:aws-cn:iam::222222222222:role/slipway-aws-default'],
])(
  'a trusted principal may assume a role in account %s, and needs no key',
  ([accountId, roleARN]) => {
    const options = { trustedPrincipal: 'arn:aws-cn:iam::111111111111:role/workers', accountId };
    const { spec } = documentOf('account', options);
    expect([spec.aws.roleARN, spec.credentialsSecretRef]).toEqual([roleARN, undefined]);
    const { Slipway, SlipwayPolicy } = documentOf('template', options).Resources;
    expect(Slipway.Properties).toMatchObject({
      RoleName: 'slipway-aws-default',
      AssumeRolePolicyDocument: {
        Statement: [
          {
            Principal: { AWS: options.trustedPrincipal },
            Action: expect.arrayContaining(['sts:AssumeRole']),
          },
        ],
      },
    });
    expect(SlipwayPolicy.Properties.Roles).toEqual([{ Ref: 'Slipway' }]);
  },
);

test.for([
  [{ namespace: '*' }, 'correct --namespace'],
  [{ namespace: 'n'.repeat(50) }, 'give --name at most 48'],
  [{ kubernetesVersion: ['1.34'] }, 'must be a full Kubernetes version'],
  [{ kubernetesVersion: [] }, 'at least one entry in images'],
  [{ endpointUrl: 'localhost' }, 'must be a URL'],
  [{ accountId: '222222222222' }, 'add --trusted-principal'],
])('%j is refused', ([options, text]) => {
  expect(() => printedBy(options)).toThrow(text);
});

test('the commands pass odd file names on as they are, and no file is overwritten', async () => {
  const parent = mkdtempSync(join(tmpdir(), 'slipway-init-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const to = join(parent, "team's $HOME");
  const echoing = ['aws', 'kubectl', 'slipway'].map(
    (name) => `${name}() { printf '%s\\n' "$@" >&2; }`,
  );
  const { status, stderr } = await run('bash', ['-ec', [...echoing, printedBy({ to })].join('\n')]);
  expect(status).toBe(0);
  expect(stderr.split('\n')).toContain(join(to, 'template.yaml'));
  expect(() => printedBy({ to, name: 'other' })).toThrow('template.yaml exists');
  expect(readFileSync(join(to, 'cloud-account.yaml'), 'utf8')).toContain('name: aws-default');
});
