import { shellWord } from '../../common/text.ts';
import { CLOUDS, SandboxFolder } from '../../sandbox/folder.ts';
import { sandboxDown, sandboxRestart, sandboxUp } from '../../sandbox/sandbox.ts';
import type { Restartable } from '../../sandbox/services.ts';
import { interruption } from '../terminal/interruption.ts';
import { print } from '../terminal/output.ts';

export async function up(options: {
  dir: string;
  members: number;
  clouds: string[];
  backups?: boolean;
}): Promise<void> {
  const wanted = options.clouds.map((cloud) => cloud.toLowerCase());
  const unknown = wanted.find((cloud) => ![...CLOUDS, 'none'].includes(cloud));
  if (unknown) {
    throw new Error(
      `the sandbox has no simulator for "${unknown}"; pass --clouds with any of ${CLOUDS.join()}, or none`,
    );
  }
  const folder = new SandboxFolder(options.dir);
  const clouds = CLOUDS.filter((cloud) => wanted.includes(cloud));
  if (options.backups && !clouds.includes('aws')) {
    throw new Error('the bucket for --backups is in the AWS simulator; add aws to --clouds');
  }
  await sandboxUp(folder, {
    members: options.members,
    clouds,
    backups: options.backups,
    onProgress: print,
    signal: interruption(),
  });
  print(`\nThe sandbox is ready. The Temporal UI is at ${folder.info.temporal.ui}\n`);
  for (const line of shellSetup(folder)) print(`  ${line}`);
}

/** Shell lines that point `kubectl` and `slipway` at a sandbox. */
export const shellSetup = ({ info, hubKubeconfig }: SandboxFolder): string[] => [
  `export KUBECONFIG=${shellWord(hubKubeconfig)} TEMPORAL_ADDRESS=${info.temporal.address}`,
  // Quoted twice, because the shell reads an alias once when it is defined and again when it is used.
  `alias kubectl=${shellWord(shellWord(info.programs.kubectl))} slipway=${shellWord(shellWord(process.argv[1] ?? 'slipway'))}`,
];

export async function restart(name: Restartable, { dir }: { dir: string }): Promise<void> {
  await sandboxRestart(new SandboxFolder(dir), name);
  print(`Killed the ${name} process and started it again`);
}

export async function down({ dir }: { dir: string }): Promise<void> {
  const folder = new SandboxFolder(dir);
  await sandboxDown(folder);
  print(
    folder.exists
      ? `The sandbox is down. Its logs are in ${folder.path('logs')}`
      : `There is no sandbox in ${folder.root}`,
  );
}
