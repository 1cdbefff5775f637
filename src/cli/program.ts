// Only declarations: each command is imported when it runs, since some take a second to load.
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { DEFAULT_ADMIN_NAMESPACES } from '../api/names.ts';

export const program = new Command('slipway')
  .description(manifest.description)
  .version(manifest.version)
  .option('--kubeconfig <file>', "the hub's kubeconfig (default: KUBECONFIG, then ~/.kube/config)")
  .option('--context <name>', 'the context to use in it')
  .option('-n, --namespace <name>', "the namespace (default: the context's)")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('(add --help to see the usage)');

/** An action that loads its module, and passes the arguments and then all options, global ones too. */
const lazily =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<void> | void>) =>
  async (...given: unknown[]): Promise<void> => {
    const command = given.at(-1) as Command;
    const run = await load();
    await run(...([...(command.processedArgs as unknown[]), command.optsWithGlobals()] as Args));
  };

const between =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
const seconds = between(1, 86_400);
function address(text: string): { host?: string; port: number } {
  const [, host, port = ''] = /^(?:\[?(.*?)\]?:)?([^:]*)$/.exec(text) ?? [];
  return { host: host || undefined, port: between(1, 65_535)(port) };
}
const commaSeparated = (text: string): string[] =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
const target = (): Argument =>
  new Argument('<kind/name>', 'for example clusterclaim/dev or cluster/edge-1');

const positive = between(1, Number.MAX_SAFE_INTEGER);
const outputFormat = (): Option =>
  new Option('-o, --output <format>', 'the output format')
    .choices(['text', 'json'])
    .default('text');
const files = (): Option =>
  new Option(
    '-f, --filename <files...>',
    'YAML or JSON files or folders of them; - is standard input',
  ).makeOptionMandatory();
const adminNamespaces = (): Option =>
  new Option('--admin-namespaces <names>', 'the namespaces that may deliver anything anywhere')
    .argParser(commaSeparated)
    .default(DEFAULT_ADMIN_NAMESPACES);

program.commandsGroup('Try it:');

program
  .command('demo')
  .description(
    'start a sandbox, build a cluster from a claim, roll out two releases, and peer two clusters',
  )
  .option('--exit', 'clean up and exit afterwards, even on a terminal')
  .action(lazily(async () => (await import('./demo/demo.ts')).demo));

const sandbox = program.command('sandbox').description('run the whole system on this machine');
const folder = (): Option =>
  new Option('--dir <folder>', "the sandbox's folder").default('.slipway');
sandbox
  .command('up')
  .description('start a hub, members, Temporal, simulated clouds and Slipway')
  .addOption(folder())
  .option('--members <count>', 'how many member clusters', between(0, 20), 2)
  .option(
    '--clouds <names>',
    'the platforms to simulate: some of aws,vsphere,harvester, or none',
    commaSeparated,
    ['aws'],
  )
  .action(lazily(async () => (await import('./sandbox/sandbox.ts')).up));
sandbox
  .command('restart')
  .description('kill a process with SIGKILL and start it again')
  .addArgument(new Argument('<process>').choices(['worker', 'watcher', 'temporal']))
  .addOption(folder())
  .action(lazily(async () => (await import('./sandbox/sandbox.ts')).restart));
sandbox
  .command('down')
  .description('stop everything and drop its data; the logs stay')
  .addOption(folder())
  .action(lazily(async () => (await import('./sandbox/sandbox.ts')).down));

program.commandsGroup('Run a fleet:');

program
  .command('status')
  .description("show the fleet, or one object's steps and last error")
  .addArgument(new Argument('[kind/name]', target().description))
  .option('-A, --all-namespaces', 'show every namespace, as the fleet view does unless -n is given')
  .option('-w, --watch', 'keep showing changes')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./status/status.ts')).status));

program
  .command('join')
  .description('register an existing cluster as a member')
  .argument('<name>', 'the name of the new Cluster')
  .requiredOption(
    '--from <kubeconfig>',
    "an administrator's kubeconfig for that cluster, used only now",
  )
  .requiredOption('--region <region>', 'where the cluster is')
  .option('--from-context <name>', 'the context to use in that kubeconfig')
  .addOption(new Option('--cloud-area <area>', 'its kind of cloud').choices(['public', 'private']))
  .option(
    '--allow-namespaces <names>',
    'the hub namespaces that may deliver to it, or *',
    commaSeparated,
  )
  .option('--approve', 'approve it at once')
  .action(lazily(async () => (await import('./members/join.ts')).join));

for (const verb of ['approve', 'reject'] as const) {
  const command = program
    .command(verb)
    .description(
      verb === 'approve'
        ? 'approve a claim, an update claim, a Cluster, or a stage of a rollout or a FleetUpgrade'
        : 'reject a claim, an update claim or a Cluster',
    )
    .addArgument(target())
    .option('--reason <text>', "why, for the claim's requester to read")
    .option(
      '--generation <number>',
      'refuse if the object was edited since this generation',
      positive,
    )
    .action(lazily(async () => (await import('./approval/approve.ts'))[verb]));
  if (verb === 'reject') continue;
  command
    .option('--stage <name>', 'the stage to approve (default: the one that is waiting)')
    .option('--revision <number>', 'refuse if the rollout is at another revision', positive);
}

const steering = {
  retry: 'run a lifecycle again',
  pause: 'stop all work on an object, even its deletion',
  resume: 'undo a pause',
  rebalance: 'place an Application as if it were new',
  renew: "renew a Peering's certificates now",
};
for (const verb of ['retry', 'pause', 'resume', 'rebalance', 'renew'] as const) {
  program
    .command(verb)
    .description(steering[verb])
    .addArgument(target())
    .action(lazily(async () => (await import('./controls/controls.ts'))[verb]));
}

const rollout = program
  .command('rollout')
  .description('follow or steer the rollout of a Distribution or an Application');
const rolloutCommand = (name: string, description: string): Command =>
  rollout
    .command(name)
    .description(description)
    .argument('<kind/name>', 'for example distribution/shop or app/api');
rolloutCommand('status', 'draw its stages and clusters')
  .option('-w, --watch', 'keep drawing until it ends, and fail if it did')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./delivery/rollout-status.ts')).status));
rolloutCommand('history', 'list its revisions')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./delivery/rollout-status.ts')).history));
rolloutCommand('pause', 'update no further cluster').action(
  lazily(async () => (await import('./delivery/rollout-controls.ts')).pause),
);
rolloutCommand('resume', 'go on after a pause, or after a failure that was not rolled back').action(
  lazily(async () => (await import('./delivery/rollout-controls.ts')).resume),
);
rolloutCommand('undo', 'return every cluster to an earlier good revision')
  .option('--to-revision <number>', 'which one (default: the latest)', positive)
  .action(lazily(async () => (await import('./delivery/rollout-controls.ts')).undo));
rolloutCommand('skip', 'stop waiting for the clusters or the soak that hold this revision up')
  .option('--cluster <names>', 'these clusters instead', commaSeparated)
  .action(lazily(async () => (await import('./delivery/rollout-controls.ts')).skip));

const upgrade = program.command('upgrade').description('plan or steer a FleetUpgrade');
upgrade
  .command('plan')
  .description('show what an upgrade would do; writes nothing')
  .argument('[name]', 'a FleetUpgrade, or provisionedcluster/NAME')
  .addOption(files().makeOptionMandatory(false))
  .option('--to <version>', "the version to plan for (default: the spec's)")
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./clusters/upgrade-plan.ts')).plan));
const upgradeCommand = (name: string, description: string): Command =>
  upgrade.command(name).description(description).argument('<name>', 'the FleetUpgrade');
upgradeCommand('pause', 'begin no further cluster; those that have begun go on').action(
  lazily(async () => (await import('./clusters/upgrade-controls.ts')).pause),
);
upgradeCommand('resume', 'go on after a pause').action(
  lazily(async () => (await import('./clusters/upgrade-controls.ts')).resume),
);
upgradeCommand('skip', 'go on without the clusters or the soak that hold it up')
  .option('--cluster <names>', 'these clusters instead', commaSeparated)
  .action(lazily(async () => (await import('./clusters/upgrade-controls.ts')).skip));

program
  .command('snapshot')
  .description('save the etcd snapshot that was taken before the last upgrade')
  .argument('<kind/name>', 'the ProvisionedCluster')
  .requiredOption('--to <file>', 'a new file')
  .action(lazily(async () => (await import('./clusters/snapshot.ts')).saveSnapshot));

program
  .command('diff')
  .description(
    'show what a Distribution or an Application would change on each cluster; writes nothing',
  )
  .addOption(files())
  .addOption(adminNamespaces())
  .action(lazily(async () => (await import('./delivery/diff.ts')).diff));

program
  .command('peer')
  .description('give one cluster a credential for another, and slices of its resources')
  .argument('<consumer>', 'the Cluster that borrows')
  .argument('<provider>', 'the Cluster that lends')
  .option('--name <name>', 'of a new Peering (default: CONSUMER-to-PROVIDER)')
  .option('--slice <slices...>', 'ask for resources: NAME or NAME:cpu=2,memory=4Gi,class=CLASS')
  .addOption(
    new Option('--key-type <type>', "of the consumer's key").choices(['Ed25519', 'ECDSA', 'RSA']),
  )
  .option('--lifetime <seconds>', 'of each certificate (default: a week)', positive)
  .option('--api-server <url>', "the provider's address as the consumer reaches it")
  .option('--ca-file <file>', 'the CA at that address, as PEM')
  .option('--proxy-url <url>', 'an HTTP CONNECT proxy in front of it')
  .option('--no-wait', 'return before the credential works')
  .action(lazily(async () => (await import('./peering/peer.ts')).peer));

program
  .command('unpeer')
  .description("take back a consumer's rights, and delete its slices with their workloads")
  .argument('<consumer>', 'the Cluster that borrows, or the name of the Peering')
  .argument('[provider]', 'the Cluster that lends')
  .option('--force', 'do not wait for a cluster that cannot be reached')
  .option('--no-wait', 'return before it is gone')
  .action(lazily(async () => (await import('./peering/peer.ts')).unpeer));

program
  .command('delete')
  .description('tear down a cluster that Slipway built')
  .argument('<kind/name>', 'the ProvisionedCluster, or its ClusterClaim')
  .option('-y, --yes', 'skip the question that is asked on a terminal')
  .option('--wait', 'return only when it is gone')
  .action(lazily(async () => (await import('./clusters/delete.ts')).deleteCluster));

program
  .command('detach')
  .description('let go of a cluster that Slipway built, and leave it running')
  .argument('<kind/name>', 'the ProvisionedCluster, or its ClusterClaim')
  .option('-y, --yes', 'skip the question that is asked on a terminal')
  .action(lazily(async () => (await import('./clusters/delete.ts')).detachCluster));

program
  .command('validate')
  .description('check manifests without a hub')
  .addOption(files())
  .action(lazily(async () => (await import('./manifests/validate.ts')).validate));

program.commandsGroup('Operate Slipway:');

program
  .command('crds')
  .description('print the CRDs')
  .action(lazily(async () => (await import('./install/install.ts')).printCrds));

program
  .command('install')
  .description('install or update the CRDs, roles and admission policies on the hub')
  .option(
    '--cluster-api',
    "also let Slipway read Secrets everywhere, as Cluster API's Harvester provider must",
  )
  .option(
    '--overwrite-foreign-crds',
    'replace CRDs of the same name that another product installed',
  )
  .action(lazily(async () => (await import('./install/install.ts')).installOnHub));

program
  .command('uninstall')
  .description("take away Slipway's rights and finalizers; every cluster and workload runs on")
  .option('--delete-crds', 'also delete the CRDs, and with them all their objects')
  .option('--force', 'even while a cluster is being built, changed or deleted')
  .action(lazily(async () => (await import('./install/uninstall.ts')).uninstall));

program
  .command('doctor')
  .description('check the hub, Temporal and each CloudAccount, and say how to mend what fails')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./doctor/doctor.ts')).doctor));

const workerOptions = (): Option[] => [
  adminNamespaces(),
  new Option(
    '--snapshot-folder <folder>',
    'where to keep etcd snapshots (default: in Secrets on the hub)',
  ),
];
const watcherOptions = (): Option[] => [
  new Option('--probe-interval <seconds>', 'between probes of a member')
    .argParser(seconds)
    .default(15),
  new Option('--offline-after <seconds>', 'of failed probes, before a member is Offline')
    .argParser(seconds)
    .default(45),
  new Option('--resync-interval <seconds>', 'between checks for work that has no open run')
    .argParser(seconds)
    .default(30),
];
const loops = [
  { name: 'worker', description: 'run workflows and activities', options: workerOptions() },
  {
    name: 'watcher',
    description: 'signal changes on the hub, and probe members',
    options: watcherOptions(),
  },
  {
    name: 'run',
    description: 'run the worker and the watcher in one process',
    options: [...workerOptions(), ...watcherOptions()],
  },
] as const;
for (const { name, description, options } of loops) {
  const logLevel = new Option('--log-level <level>', 'how much to log')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info');
  const command = program.command(name).description(description);
  const listen = new Option(
    '--listen <[host]:port>',
    'serve /healthz, /readyz and /metrics there',
  ).argParser(address);
  for (const option of [...options, listen, logLevel]) command.addOption(option);
  command.action(lazily(async () => (await import('./serve/serve.ts'))[name]));
}
