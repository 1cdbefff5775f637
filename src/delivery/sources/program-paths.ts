// Where the programs that fetch and render sources are.
import { Stalled } from '../../common/failures.ts';
import { findPrograms, findSuitableOnPath, pinOf } from '../../toolchain/programs.js';

export const SOURCE_PROGRAMS = ['helm', 'kustomize', 'git'] as const;
export type SourceProgram = (typeof SOURCE_PROGRAMS)[number];

const found = new Map<SourceProgram, Promise<string>>();
let mayInstall = false;

/** Lets this process install a missing program from conda-forge. It is for commands and tests, and never for a worker. */
export function useToolchain(): void {
  mayInstall = true;
}

/** Looks only once for a program that is there. Throws Stalled for one that is not. */
export function findProgram(name: SourceProgram): Promise<string> {
  const path =
    found.get(name) ??
    locate(name).catch((error: unknown) => {
      found.delete(name);
      throw error;
    });
  found.set(name, path);
  return path;
}

async function locate(name: SourceProgram): Promise<string> {
  const path = mayInstall ? (await findPrograms([name]))[name] : await findSuitableOnPath(name);
  if (path) return path;
  throw new Stalled(
    'ProgramMissing',
    `this source needs ${name}, which is missing from the worker's PATH or too old; run the worker from Slipway's image, or install ${name} ${pinOf(name).split('=')[1]} there`,
  );
}
