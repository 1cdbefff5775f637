// Each folder declares its commands in commands.ts. Those files are loaded at every start, so they
// import a command's code only through `lazily`.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addAccountCommands } from './accounts/commands.ts';
import { addApprovalCommands } from './approval/commands.ts';
import { addBackupCommands } from './backups/commands.ts';
import { addClusterCommands } from './clusters/commands.ts';
import { addControlCommands } from './controls/commands.ts';
import { addDeliveryCommands } from './delivery/commands.ts';
import { addDemoCommands } from './demo/commands.ts';
import { addDoctorCommands } from './doctor/commands.ts';
import { addInstallCommands } from './install/commands.ts';
import { addManifestCommands } from './manifests/commands.ts';
import { addMemberCommands } from './members/commands.ts';
import { addPeeringCommands } from './peering/commands.ts';
import { addSandboxCommands } from './sandbox/commands.ts';
import { addServeCommands } from './serve/commands.ts';
import { addStatusCommands } from './status/commands.ts';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const program = new Command('slipway')
  .description(manifest.description)
  .version(manifest.version)
  .option('--kubeconfig <file>', "the hub's kubeconfig (default: KUBECONFIG, then ~/.kube/config)")
  .option('--context <name>', 'the kubeconfig context to use')
  .option('--as <user>', 'the user to impersonate on the hub')
  .option('--as-group <group>', 'a group to impersonate; repeat it for several', collect)
  .option('--as-uid <uid>', 'the UID to impersonate')
  .option('-n, --namespace <name>', "the namespace on the hub (default: the context's namespace)")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('(add --help to see the usage)');

program.commandsGroup('Try it:');
addDemoCommands(program);
addSandboxCommands(program);

program.commandsGroup('Run a fleet:');
addStatusCommands(program);
addMemberCommands(program);
addApprovalCommands(program);
addControlCommands(program);
addDeliveryCommands(program);
addClusterCommands(program);
addBackupCommands(program);
addPeeringCommands(program);
addManifestCommands(program);

program.commandsGroup('Operate Slipway:');
addInstallCommands(program);
addAccountCommands(program);
addDoctorCommands(program);
addServeCommands(program);
