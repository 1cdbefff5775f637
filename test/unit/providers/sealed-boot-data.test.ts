// Runs the real stub of a VM on vSphere, with a folder in place of guestinfo.
import { execFile } from 'node:child_process';
import { mkdtempDisposable, readdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import {
  GUESTINFO,
  seal,
  STUB_USER_DATA,
} from '../../../activities/providers/vsphere/sealed-boot-data.ts';
import { readCloudConfig } from '../../../src/sandbox/simulator/boot-data.ts';
import { guestKeyOf, unseal } from '../../../src/sandbox/simulator/platforms/vsphere-guest.ts';

const RPCTOOL = `#!/bin/sh
set -- $1
cd "$(dirname "$0")"
if [ "$1" = info-set ]; then printf %s "$3" > new && mv new "$2"; else cat "$2" && echo; fi
`;

/** Stands in for PyYAML, which only a machine's image must have. The boot data is then given as JSON. */
const YAML_MODULE = 'from json import loads as safe_load\n';

test("the stub decrypts and applies the boot data that is sealed to the guest's key, and keeps no key", async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'slipway-guest-'));
  const at = (name) => join(folder.path, name);
  const { files, command } = readCloudConfig(STUB_USER_DATA);
  await writeFile(at('stub.py'), files.get(command.at(-1)));
  await writeFile(at('yaml.py'), YAML_MODULE);
  await writeFile(at('vmware-rpctool'), RPCTOOL, { mode: 0o755 });

  const guest = promisify(execFile)('python3', ['-B', at('stub.py')], {
    env: { ...process.env, PATH: `${folder.path}:${process.env.PATH}` },
    timeout: 30_000,
  });
  const readKey = () => readFile(at(GUESTINFO.publicKey), 'utf8');
  await Promise.race([guest, expect.poll(readKey, { timeout: 30_000 }).toBeTruthy()]);
  const bootData = JSON.stringify({
    write_files: [{ path: at('ca.key'), permissions: '0600', content: 'the key\n' }],
    runcmd: [['cp', at('ca.key'), at('copied')]],
  });
  await writeFile(at('sealed'), seal(bootData, await readKey()));
  await rename(at('sealed'), at(GUESTINFO.bootData));
  await guest;

  expect(await readFile(at('copied'), 'utf8')).toBe('the key\n');
  expect((await stat(at('ca.key'))).mode & 0o777).toBe(0o600);
  expect((await readdir(folder.path)).filter((name) => name.startsWith('tmp'))).toEqual([]);
});

test("another guest's key does not open a VM's boot data", () => {
  const sealed = seal('#cloud-config\n', guestKeyOf('ours'));
  expect(unseal('ours', sealed)).toBe('#cloud-config\n');
  expect(() => unseal('theirs', sealed)).toThrow();
});
