import { toExactYaml } from '../../kube/yaml.ts';
import { printData, printError } from '../terminal/output.ts';
import { listFiles, readDocuments } from './files.ts';
import { wrapManifests, type WrapOptions } from './wrapping.ts';

/** Notes go to standard error, so that the Distribution can be piped into kubectl. */
export async function wrap(
  name: string,
  options: WrapOptions & { filename: string[]; recursive?: boolean },
): Promise<void> {
  const paths = new Set(options.filename.flatMap((path) => listFiles(path, options)));
  const files = [];
  for (const path of paths) files.push(await readDocuments(path));
  const { distribution, notes } = wrapManifests(name, files, options);
  printData(toExactYaml(distribution));
  for (const note of notes) printError(`Note: ${note}`);
}
