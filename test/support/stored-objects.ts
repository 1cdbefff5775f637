import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { projectPath } from './programs.ts';

/** The objects that every release has left in `test/stored`. */
export const storedObjects = () =>
  readdirSync(projectPath('test/stored'))
    .filter((file) => file.endsWith('.json.gz'))
    .flatMap((file) =>
      JSON.parse(gunzipSync(readFileSync(projectPath(`test/stored/${file}`))).toString()),
    );
