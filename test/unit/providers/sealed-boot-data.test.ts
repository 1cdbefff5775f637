// Runs the real stub of a VM on vSphere, with a folder in place of guestinfo.
import { execFile } from 'node:child_process';
import {
  mkdtempDisposable,
  readdir,
  readFile,
  rename,
  stat,
  symlink,
  writeFile,
} from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import {
  GUESTINFO,
  seal,
  stubUserData,
  UNSEAL_FILE,
} from '../../../activities/providers/vsphere/sealed-boot-data.ts';
import { readCloudConfig } from '../../../src/sandbox/simulator/boot-data.ts';
import { guestKeyOf, unseal } from '../../../src/sandbox/simulator/platforms/vsphere-guest.ts';
import { findPrograms } from '../../../src/toolchain/programs.js';

const run = promisify(execFile);
const outputOf = async (...command) => (await run(command[0], command.slice(1))).stdout.trim();
const { python3, openssl } = await findPrograms(['python3', 'openssl']);
const PYTHON = await outputOf(python3, '-c', 'import sys; print(sys.executable)');
const UTILITIES = await outputOf(
  'sh',
  '-c',
  'for name in sh sed dirname cat cp mv; do command -v $name; done',
);

const WORKS = `[ "$1" = --cmd ] && shift
set -- $1
if [ "$1" = info-set ]; then printf %s "$3" > new && mv new "$2"; else cat "$2" && echo; fi`;
const REFUSES = 'echo Permission denied; exit 1';
const FAILS_ONCE = `[ -e tried ] || { : > tried; exit 1; }\n${WORKS}`;

/** Stands in for PyYAML, which only a machine's image must have. The boot data is then given as JSON. */
const YAML_MODULE = 'from json import loads as safe_load\n';
const SHORT_SLEEPS = 'import time\nsleep = time.sleep\ntime.sleep = lambda _: sleep(0.02)\n';
const FAST_CLOCK =
  'import itertools, time\nhours = itertools.count(step=3600)\nnow = [0]\ntime.monotonic = lambda: now[0]\ntime.sleep = lambda _: now.__setitem__(0, next(hours))\n';

/** A folder that is the guest's whole PATH, its /run/slipway and its guestinfo. */
async function newGuest({ tools = { 'vmware-rpctool': WORKS }, hasPython3 = true, clock } = {}) {
  const folder = await mkdtempDisposable(join(tmpdir(), 'slipway-guest-'));
  onTestFinished(() => folder.remove());
  const at = (name) => join(folder.path, name);
  for (const path of [...UTILITIES.split('\n'), openssl]) await symlink(path, at(basename(path)));
  if (hasPython3) await symlink(PYTHON, at('python3'));
  await writeFile(at('cloud-init'), `#!${PYTHON} -s\n`, { mode: 0o755 });
  await writeFile(at('yaml.py'), YAML_MODULE + (clock ?? SHORT_SLEEPS));
  for (const [name, script] of Object.entries(tools)) {
    await writeFile(at(name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  /** Does what cloud-init does before the boot's last stage, and returns that stage. */
  async function writeFiles(accountFiles) {
    const { files, command } = readCloudConfig(stubUserData(accountFiles));
    for (const [path, content] of files) await writeFile(at(basename(path)), content);
    const [shell, script, ...paths] = command;
    const options = { cwd: folder.path, env: { PATH: folder.path }, timeout: 30_000 };
    return () => run(shell, [at(basename(script)), ...paths], options);
  }

  async function send(running, bootData) {
    const readKey = () => readFile(at(GUESTINFO.publicKey), 'utf8');
    await Promise.race([running, expect.poll(readKey, { timeout: 30_000 }).toBeTruthy()]);
    await writeFile(at('sealed'), seal(JSON.stringify(bootData), await readKey()));
    await rename(at('sealed'), at(GUESTINFO.bootData));
    await running;
  }
  return { at, writeFiles, send, read: (name) => readFile(at(name), 'utf8') };
}

test.for([
  ['vmware-rpctool', {}],
  ['only vmtoolsd', { tools: { vmtoolsd: WORKS } }],
  ['a vmware-rpctool that is refused', { tools: { 'vmware-rpctool': REFUSES, vmtoolsd: WORKS } }],
  ['a tool that fails at first', { tools: { 'vmware-rpctool': FAILS_ONCE } }],
  ["no Python but cloud-init's", { hasPython3: false }],
])(
  'in a guest with %s, the stub decrypts and applies the boot data, and keeps no key',
  async ([, template]) => {
    const { at, writeFiles, send, read } = await newGuest(template);
    const runCommands = await writeFiles();
    await send(runCommands(), {
      write_files: [{ path: at('ca.key'), permissions: '0600', content: 'the key\n' }],
      runcmd: [['cp', at('ca.key'), at('copied')]],
    });

    expect(await read('copied')).toBe('the key\n');
    expect((await stat(at('ca.key'))).mode & 0o777).toBe(0o600);
    expect((await readdir(at('.'))).filter((name) => name.startsWith('tmp'))).toEqual([]);
  },
);

test("cloud-init writes the account's files before any command, and the stub leaves them alone", async () => {
  const { at, writeFiles, send, read } = await newGuest();
  const file = { path: at('proxy für.conf'), permissions: '0644', content: 'early\n' };
  const runCommands = await writeFiles([file]);
  expect(await read('proxy für.conf')).toBe('early\n');

  await writeFile(file.path, 'edited during the boot\n');
  await send(runCommands(), { write_files: [file], runcmd: [] });
  expect(await read('proxy für.conf')).toBe('edited during the boot\n');
});

test.for([
  ['no tool works', REFUSES, `info-set ${GUESTINFO.publicKey}`],
  ['no boot data comes', WORKS, `info-get ${GUESTINFO.bootData}`],
])('the stub gives up if %s', async ([, vmtoolsd, request]) => {
  const { writeFiles } = await newGuest({ tools: { vmtoolsd }, clock: FAST_CLOCK });
  const runCommands = await writeFiles();
  await expect(runCommands()).rejects.toThrow(`${request} did not succeed in 24 hours`);
});

test('the stub uses nothing that Python 3.6 is known to lack', () => {
  const script = readCloudConfig(stubUserData()).files.get(UNSEAL_FILE);
  expect(script).not.toMatch(/:=|capture_output|\btext=/);
});

test("another guest's key does not open a VM's boot data", () => {
  const sealed = seal('#cloud-config\n', guestKeyOf('ours'));
  expect(unseal('ours', sealed)).toBe('#cloud-config\n');
  expect(() => unseal('theirs', sealed)).toThrow();
});
