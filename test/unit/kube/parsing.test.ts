import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Stalled } from '../../../src/common/failures.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { projectPath } from '../../support/programs.ts';
import { holdsFor } from '../../support/properties.ts';

const AS_SAVED = {
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'with a byte-order mark': (text) => `\uFEFF${text}`,
  'among empty documents': (text) => `---\n# note\n---\n${text}---\n`,
  'as JSON': (text) => JSON.stringify(parseDocuments(text, 'the test')[0], null, '\t'),
};

describe('manifests', () => {
  const claim = readFileSync(projectPath('examples/claim-aws.yaml'), 'utf8');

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
