import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accountFor } from '../../aws/setup/account.ts';
import { commandsFor, type SetupFiles } from '../../aws/setup/commands.ts';
import { MAX_NAME_LENGTH, type AwsSetup } from '../../aws/setup/setup.ts';
import { templateFor } from '../../aws/setup/template.ts';
import { parseDocuments, toYaml } from '../../kube/yaml.ts';
import { validateDocuments } from '../manifests/validation.ts';
import { print, printError } from '../terminal/output.ts';

interface InitOptions {
  to?: string;
  only?: keyof SetupFiles;
  namespace?: string;
  name?: string;
  kubernetesVersion: string[];
  imageOs: string;
  imageOwner: string;
  trustedPrincipal?: string;
  accountId?: string;
  serviceBalancers?: boolean;
  eksPeering?: boolean;
  backupBucket?: string;
  backupRegion?: string;
  endpointUrl?: string;
  apiProxyUrl?: string;
}

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Calls neither AWS nor the hub. */
export function initAws(options: InitOptions): void {
  const setup = setupOf(options);
  const documents = { template: toYaml(templateFor(setup)), account: toYaml(accountFor(setup)) };
  const problems = validateDocuments(parseDocuments(documents.account, 'the CloudAccount')).flatMap(
    (result) => result.problems,
  );
  if (problems.length > 0) {
    throw new Error(`these options give an invalid CloudAccount: ${problems.join('; ')}`);
  }

  if (options.to !== undefined) return print(commandsFor(setup, writeFiles(options.to, documents)));
  if (options.only) return print(documents[options.only].trimEnd());
  print(`${documents.template}---\n${documents.account.trimEnd()}`);
  printError(
    'The first document is for CloudFormation, and the second for the hub. With --to FOLDER you get them as files, and the commands to run next.',
  );
}

function setupOf(options: InitOptions): AwsSetup {
  const { namespace = 'default', name = `aws-${namespace}`, trustedPrincipal, accountId } = options;
  // The namespace becomes part of a policy, where a `*` would match other teams.
  if (!DNS_LABEL.test(namespace)) {
    throw new Error(`"${namespace}" is not the name of a namespace; correct --namespace`);
  }
  if (!DNS_LABEL.test(name) || name.length > MAX_NAME_LENGTH) {
    throw new Error(
      `the account cannot be named "${name}"; give --name at most ${MAX_NAME_LENGTH} lower-case letters, digits and "-"`,
    );
  }
  if (accountId && !trustedPrincipal) {
    throw new Error(
      "--account-id is only for the ARN of Slipway's role; add --trusted-principal, or leave it out",
    );
  }
  const { backupBucket: bucket, backupRegion: region } = options;
  if ((bucket === undefined) !== (region === undefined)) {
    throw new Error('backups need both --backup-bucket and --backup-region; give both, or neither');
  }
  return {
    name,
    namespace,
    versions: [...new Set(options.kubernetesVersion)],
    imageOS: options.imageOs,
    imageOwner: options.imageOwner,
    role: trustedPrincipal
      ? { trustedPrincipal, accountID: accountId ?? trustedPrincipal.split(':')[4] ?? '' }
      : undefined,
    hasServiceBalancers: options.serviceBalancers ?? false,
    hasEksPeering: options.eksPeering ?? false,
    backups: bucket === undefined || region === undefined ? undefined : { bucket, region },
    endpoint: options.endpointUrl,
    apiProxyURL: options.apiProxyUrl,
  };
}

/** Overwrites nothing, because an administrator may have edited the files of an earlier run. */
function writeFiles(folder: string, documents: Record<keyof SetupFiles, string>): SetupFiles {
  const files = {
    template: join(folder, 'template.yaml'),
    account: join(folder, 'cloud-account.yaml'),
  };
  const taken = Object.values(files).find((file) => existsSync(file));
  if (taken) throw new Error(`${taken} exists; remove it, or give --to another folder`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(files.template, documents.template);
  writeFileSync(files.account, documents.account);
  return files;
}
