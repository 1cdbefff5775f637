import { Option, type Command } from 'commander';
import { adminNamespacesOption, integerBetween, lazily } from '../declarations.ts';

export function addServeCommands(program: Command): void {
  const command = (name: string, options: Option[]): Command => {
    const added = program.command(name);
    for (const option of [...options, ...processOptions()]) added.addOption(option);
    return added;
  };

  command('worker', workerOptions())
    .description('run the worker, which executes workflows and activities')
    .action(lazily(async () => (await import('./serve.ts')).worker));
  command('watcher', watcherOptions())
    .description('run the watcher, which signals workflows when objects change and probes members')
    .action(lazily(async () => (await import('./serve.ts')).watcher));
  command('run', [...workerOptions(), ...watcherOptions()])
    .description('run the worker and the watcher in one process')
    .action(lazily(async () => (await import('./serve.ts')).run));
  // Only the chart runs this, beside its own Temporal server.
  const proxy = program
    .command('temporal-proxy', { hidden: true })
    .description('let only clients with its certificate reach the Temporal server on loopback')
    .action(lazily(async () => (await import('./temporal-proxy.ts')).temporalProxy));
  for (const option of processOptions()) proxy.addOption(option);
}

const workerOptions = (): Option[] => [
  adminNamespacesOption(),
  new Option(
    '--snapshot-folder <folder>',
    'where to keep the etcd snapshots of accounts without a bucket (default: in Secrets on the hub)',
  ),
];

const seconds = integerBetween(1, 86_400);

const watcherOptions = (): Option[] => [
  new Option('--probe-interval <seconds>', 'how often to probe each member')
    .argParser(seconds)
    .default(15),
  new Option(
    '--inventory-interval <seconds>',
    "how often to record each member's version, nodes and heartbeat",
  )
    .argParser(seconds)
    .default(600),
  new Option('--offline-after <seconds>', 'how long probes must fail before a member is Offline')
    .argParser(seconds)
    .default(45),
  new Option('--resync-interval <seconds>', 'how often to check for work that has no open run')
    .argParser(seconds)
    .default(30),
];

const processOptions = (): Option[] => [
  new Option(
    '--listen <[host]:port>',
    'the address at which to serve /healthz, /readyz and /metrics',
  ).argParser(parseListenAddress),
  new Option('--log-level <level>', 'the lowest level to log')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info'),
];

/** Takes `8080`, `:8080`, `127.0.0.1:8080` or `[::1]:8080`. */
export function parseListenAddress(text: string): { host?: string; port: number } {
  const colon = text.lastIndexOf(':');
  const port = integerBetween(1, 65_535)(text.slice(colon + 1));
  const host = text.slice(0, Math.max(colon, 0)).replaceAll(/^\[|\]$/g, '');
  return host ? { host, port } : { port };
}
