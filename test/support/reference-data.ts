// The original projects' CRDs and samples. They are other people's work, and not in this repository.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseDocuments } from '../../src/kube/yaml.ts';
import { projectPath } from './programs.ts';

const DATA = process.env.SLIPWAY_REFERENCE_DATA ?? projectPath('../shared/data');

export const hasReferenceData = existsSync(DATA);
export const NO_REFERENCE_DATA = `there is no reference data in ${DATA}`;

export function documentsIn(folder, isWanted = () => true) {
  return readdirSync(join(DATA, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => ({ file: basename(file), text: readFileSync(join(DATA, folder, file), 'utf8') }))
    .filter(({ text }) => isWanted(text))
    .flatMap(({ file, text }) =>
      parseDocuments(text, file).map((document) => ({ file, document })),
    );
}

export const referencePath = (file) => join(DATA, file);

export const textIn = (file) => readFileSync(join(DATA, file), 'utf8');

export const jsonIn = (file) => JSON.parse(textIn(file));

export const needsReferenceData = ({ skip }) => skip(!hasReferenceData, NO_REFERENCE_DATA);

/** Installs a folder's CRDs, replacing any that have the same names. */
export async function installCrds(client, folder) {
  for (const { document } of documentsIn(folder)) {
    const { apiVersion, kind, metadata, spec } = document;
    await client.applyManifest({ apiVersion, kind, metadata: { name: metadata.name }, spec });
  }
}
