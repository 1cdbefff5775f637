// Records objects for the tests from a sandbox, while or after the end-to-end tests run on it:
//   node test/stored/record.ts SANDBOX_FOLDER RELEASE
// The objects that are already in the release's file are kept.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { kinds } from '../../src/api/kinds.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { SandboxFolder } from '../../src/sandbox/folder.ts';

const [root, release] = process.argv.slice(2);
if (!root || !release) throw new Error('usage: record.ts SANDBOX_FOLDER RELEASE');
const folder = new SandboxFolder(root);
const file = new URL(`${release}.json.gz`, import.meta.url);

const LARGEST = 20_000;
const objects = existsSync(file) ? JSON.parse(gunzipSync(readFileSync(file)).toString()) : [];
for (const name of ['hub', ...folder.info.members]) {
  const server = folder.client(name);
  for (const kind of kinds) {
    for (const { metadata, ...object } of (await server.list(kind).catch(ignoring(404))) ?? []) {
      const { managedFields: _, ...kept } = metadata;
      objects.push({ apiVersion: kind.apiVersion, kind: kind.kind, metadata: kept, ...object });
    }
  }
  server.close();
}

// Of the objects with the same fields in the same state, one is enough.
const shapeOf = ({ kind, spec = {}, status = {} }) =>
  [
    kind,
    lifecycles[kind]?.lastReport({ metadata: {}, spec, status })?.state,
    Object.keys(spec),
    Object.keys(status),
  ].join();
const holdsKeys = (text) => /"(keyData|token|secretAccessKey|awsSecretAccessKey)"/.test(text);
const isFit = (text) => text.length < LARGEST && !holdsKeys(text);
const byShape = new Map(
  objects
    .filter((object) => isFit(JSON.stringify(object)))
    .map((object) => [shapeOf(object), object]),
);
writeFileSync(file, gzipSync(JSON.stringify([...byShape.values()])));
console.log(`Recorded ${byShape.size} objects`);
