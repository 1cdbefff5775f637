import { checkAutoscalerSettings } from '../../clusters/autoscaling/settings.ts';
import { install, type InstallOptions } from '../../install/install.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { print, printError } from '../terminal/output.ts';

export async function installOnHub(options: HubOptions & InstallOptions): Promise<void> {
  if (options.autoscaling) {
    checkAutoscalerSettings({
      repository: options.autoscalerRepository,
      tags: options.autoscalerTags,
    });
  }
  const { build, installed, foreignGroups } = await install(openHub(options).hub, options);
  print(
    `Installed ${installed.map(({ kind }) => kind).join(', ')}, with their roles and admission policies`,
  );
  print(`Build ${build} is now current. Workers and watchers of any other build stop working.`);
  for (const group of foreignGroups) {
    printError(
      `Did not install ${group}, because another product installed its CRDs. To take them over, stop that product and pass --overwrite-foreign-crds.`,
    );
  }
}
