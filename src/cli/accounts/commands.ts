import { InvalidArgumentError, Option, type Command } from 'commander';
import { commaSeparated, lazily } from '../declarations.ts';

const matching =
  (pattern: RegExp, expected: string) =>
  (text: string): string => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(`It must be ${expected}.`);
  };

export function addAccountCommands(program: Command): void {
  program
    .command('account')
    .description('prepare a CloudAccount')
    .command('init')
    .description('print what a platform needs before Slipway can build clusters on it')
    .command('aws')
    .description(
      'print a CloudFormation template, and a CloudAccount for the team in --namespace; nothing is created',
    )
    .option('--to <folder>', 'write both to files, and print the commands that use them')
    .addOption(
      new Option('--only <document>', 'print only one of the two')
        .choices(['template', 'account'])
        .conflicts('to'),
    )
    .option('--name <name>', 'the name of the CloudAccount (default: aws-NAMESPACE)')
    .addOption(
      new Option('--kubernetes-version <versions>', 'the versions that clusters may have')
        .argParser(commaSeparated)
        .default(['v1.34.3'], 'v1.34.3'),
    )
    .option(
      '--image-os <name>',
      "the operating system in the names of image-builder's AMIs",
      matching(/^[\w.-]+$/, 'a name such as ubuntu-24.04'),
      'ubuntu-24.04',
    )
    .option(
      '--image-owner <id>',
      'the AWS account that owns the AMIs',
      matching(/^(self|\d{12})$/, 'self, or the 12 digits of an AWS account'),
      'self',
    )
    .option(
      '--trusted-principal <arn>',
      'the IAM role or user that the workers sign in as; Slipway then gets a role instead of an access key',
      matching(
        /^arn:[a-z-]+:iam::\d{12}:(role|user)\/[\w+=,.@/-]+$/,
        'the ARN of an IAM role or user',
      ),
    )
    .option(
      '--account-id <id>',
      "the AWS account of the clusters (default: the trusted principal's)",
      matching(/^\d{12}$/, 'the 12 digits of an AWS account'),
    )
    .option('--service-balancers', 'let clusters create load balancers for their Services')
    .option('--eks-peering', 'let the account create IAM users for peering with EKS')
    .option('--backup-bucket <name>', "an existing S3 bucket for the clusters' backups")
    .option('--backup-region <region>', 'the region of that bucket')
    .option('--endpoint-url <url>', "the account's spec.aws.endpoint")
    .option('--api-proxy-url <url>', "the account's spec.apiProxyURL")
    .action(lazily(async () => (await import('./init-aws.ts')).initAws));
}
