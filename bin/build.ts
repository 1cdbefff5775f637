// Makes `dist`, which is all that a package runs: Node does not strip types inside node_modules.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD_FILE, buildOfSources } from '../src/common/build.ts';
import { bundleWorkflows, prebuiltBundleName } from '../workers/bundle.ts';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');

rmSync(dist, { recursive: true, force: true });
execFileSync('tsc', ['--project', 'tsconfig.build.json'], { cwd: root, stdio: 'inherit' });
for (const asset of ['examples', 'src/toolchain/vcsim.go']) {
  cpSync(join(root, asset), join(dist, asset), { recursive: true });
}
chmodSync(join(dist, 'bin/slipway.js'), 0o755);
for (const options of [{ withStackTraces: false }, { withStackTraces: true }]) {
  writeFileSync(join(dist, prebuiltBundleName(options)), (await bundleWorkflows(options)).code);
}
writeFileSync(join(dist, BUILD_FILE), buildOfSources());
