import { renderCrds } from '../../install/generated.ts';
import { install } from '../../install/install.ts';
import type { HubOptions } from '../hub/connection.ts';
import { complain, say } from '../terminal/output.ts';

export function printCrds(): void {
  process.stdout.write(renderCrds());
}

export async function installOnHub(
  options: HubOptions & { overwriteForeignCrds?: boolean; clusterApi?: boolean },
): Promise<void> {
  const { openHub } = await import('../hub/connection.ts');
  const { build, installed, foreignGroups } = await install(openHub(options).hub, options);
  say(
    `Installed ${installed.map(({ kind }) => kind).join(', ')}, with their roles and admission policies`,
  );
  say(`Build ${build} is now current; workers and watchers of any other build stand down`);
  for (const group of foreignGroups) {
    complain(
      `Left ${group} off: another product installed its CRDs. Stop that product and pass --overwrite-foreign-crds to take them over.`,
    );
  }
}
