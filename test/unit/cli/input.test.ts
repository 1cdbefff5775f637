import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { printable } from '../../../src/cli/terminal/output.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { shellWord } from '../../../src/common/text.ts';
import { generatedFiles } from '../../../src/install/generated.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { projectPath, run, runSlipway } from '../../support/cli.ts';
import { holdsFor } from '../../support/properties.ts';

const AS_SAVED = {
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'with a byte-order mark': (text) => `\uFEFF${text}`,
  'among empty documents': (text) => `---\n# note\n---\n${text}---\n`,
  'as JSON': (text) => JSON.stringify(parseDocuments(text, 'the test')[0], null, '\t'),
};

test('the committed CRDs, roles, policies and reference are current (npm run generate)', () => {
  for (const [path, text] of Object.entries(generatedFiles())) {
    expect(readFileSync(projectPath(path), 'utf8'), path).toBe(text);
  }
});

describe('manifests', () => {
  const claim = readFileSync(projectPath('examples/claim-aws.yaml'), 'utf8');
  const validate = (input) => runSlipway(['validate', '-f', '-'], { input });

  test.each(Object.entries(AS_SAVED))('read the same when saved %s', (_, save) => {
    expect(parseDocuments(save(claim), 'the test')).toEqual(parseDocuments(claim, 'the test'));
  });

  test('are read as kubectl reads them', () => {
    const text =
      'base: &b { mode: 0644 }\nall: { <<: *b, enabled: yes, day: 2026-01-02, at: 12:30 }';
    expect(parseDocuments(text, 'the test')[0].all).toEqual({
      mode: 420,
      enabled: true,
      day: '2026-01-02',
      at: '12:30',
    });
  });

  test('validate names the object, the field and the way out', async () => {
    expect(await validate(claim.replace('masterNum: 1', 'masterNum: 2'))).toMatchObject({
      status: 1,
      stderr:
        'standard input: ClusterClaim/dev: spec.masterNum: cannot be an even number, because etcd needs a majority; use 1, 3 or 5\n',
    });
    expect((await validate(claim.replace('ClusterClaim', 'Clusterclaim'))).stderr).toContain(
      'Slipway serves claim.tmax.io/v1alpha1 ClusterClaim',
    );
    expect((await validate('a: 1\na: 2')).stderr).toContain('(duplicate key); correct line 2');
    expect(await validate('# nothing')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('holds no objects'),
    });
  });

  test('validate refuses input past its limits', async () => {
    expect((await validate('#'.repeat(17 * 1024 * 1024))).stderr).toContain(
      'standard input is larger than 16 MiB; split it',
    );
    const items = Array.from({ length: 501 }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `map-${index}` },
    }));
    const [example] = parseDocuments(
      readFileSync(projectPath('examples/distribution-list.yaml'), 'utf8'),
      'the test',
    );
    example.spec.resource.items = items;
    expect((await validate(JSON.stringify(example))).stderr).toMatch(/501.*500/);
  });

  test('validate takes the output of kubectl get, and passes over other kinds', async () => {
    const [{ metadata, ...rest }] = parseDocuments(claim, 'the test');
    const exported = {
      ...rest,
      metadata: { ...metadata, uid: '1', creationTimestamp: null },
      status: { newer: true },
    };
    const items = [exported, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'x' } }];
    expect(await validate(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))).toMatchObject(
      { status: 0, stdout: expect.stringMatching(/dev is valid\nNamespace\/x was skipped/) },
    );
  });
});

describe('stored kubeconfigs', () => {
  const endpoint = {
    server: 'https://api.example:6443',
    proxyURL: 'http://proxy.example:3128',
    credentials: { token: 'hunter2hunter2' },
  };
  const good = renderKubeconfig('edge', endpoint);
  const withUser = (line) => good.replace('    user:\n', `    user:\n      ${line}\n`);
  const withCluster = (line) => good.replace('    cluster:\n', `    cluster:\n      ${line}\n`);

  test.each(Object.entries(AS_SAVED))('read the same when saved %s', (_, save) => {
    expect(parseStoredKubeconfig(save(good), 'the Secret')).toEqual(endpoint);
  });

  test.each([
    [withUser('exec: { command: sh }'), 'uses "exec"'],
    [withUser('auth-provider: { name: gcp }'), 'uses "auth-provider"'],
    [withUser('tokenFile: /etc/passwd'), 'uses "tokenFile"'],
    [withUser('client-key: /etc/key'), 'uses "client-key"'],
    [withCluster('certificate-authority: /etc/ca'), 'uses "certificate-authority"'],
    [withCluster('insecure-skip-tls-verify: true'), 'uses "insecure-skip-tls-verify"'],
    [withCluster('certificate-authority-data: DATA+OMITTED'), 'CA that is not a certificate'],
    [withUser('client-certificate-data: YQ=='), 'unreadable or do not match'],
    [good.replace('https://', 'http://'), 'no usable server address'],
    [good.replace('current-context: edge', 'current-context: other'), 'which context to use'],
    [Buffer.from(good).toString('base64'), 'is not a kubeconfig'],
    ['', 'is not a kubeconfig'],
  ])('refuses with "$1"', (text, message) =>
    expect(() => parseStoredKubeconfig(text, 'the Secret')).toThrow(message),
  );

  test('however it is damaged, the error is a stall that does not quote the token', async () => {
    await holdsFor(
      fc.nat(good.length),
      fc.nat(12),
      fc.constantFrom('', '"', '[', '\n', ': ', '*', '\t', '!!'),
      (at, length, junk) => {
        try {
          parseStoredKubeconfig(good.slice(0, at) + junk + good.slice(at + length), 'the Secret');
        } catch (error) {
          expect(error).toBeInstanceOf(Stalled);
          expect(error.message).not.toContain('hunter2');
        }
      },
    );
  });
});

describe('text stays text', () => {
  test('on the terminal', () =>
    expect(printable('a\u001b[2J\r\u009b\u202e\nb')).toBe('a\uFFFD[2J\uFFFD\uFFFD\uFFFD\nb'));

  test('in a shell line', async () => {
    const words = ['plain', 'two words', "it's", '$(echo no)', '`echo no`', '*', ''];
    const { stdout } = await run('sh', ['-c', `printf '%s\\n' ${words.map(shellWord).join(' ')}`]);
    expect(stdout).toBe(`${words.join('\n')}\n`);
  });
});
