import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { projectPath } from './cli.ts';

/** What every release has left in `test/histories` or `test/stored`. */
export const recordedIn = (folder) =>
  readdirSync(projectPath(`test/${folder}`))
    .filter((file) => file.endsWith('.json.gz'))
    .flatMap((file) =>
      JSON.parse(gunzipSync(readFileSync(projectPath(`test/${folder}/${file}`))).toString()),
    );
