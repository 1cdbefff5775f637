import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { parseTarget } from '../../../src/cli/hub/targets.ts';
import { parseSlice } from '../../../src/cli/peering/peer.ts';
import { parseListenAddress } from '../../../src/cli/serve/commands.ts';
import { projectPath } from '../../support/programs.ts';

test("declaring the commands loads no command's code, and no package but commander", () => {
  const script = `
    import { registerHooks } from 'node:module';
    const loaded = [];
    registerHooks({ load: (url, context, next) => { loaded.push(url); return next(url, context); } });
    await import(process.argv[1]);
    console.log(JSON.stringify(loaded));`;
  const args = ['--input-type=module', '--eval', script, projectPath('src/cli/program.ts')];
  const loaded = JSON.parse(execFileSync(process.execPath, args).toString());
  const allowed =
    /^node:|\/commander\/|\/(package\.json|api\/names\.ts|(program|declarations|commands)\.ts)$/;
  expect(loaded).toContainEqual(expect.stringContaining('status/commands.ts'));
  expect(loaded.filter((url) => !allowed.test(url))).toEqual([]);
});

describe('KIND/NAME', () => {
  const parse = (text) => parseTarget(text, [clusterClaims, clusters], 'team');

  test.each(['clusterclaim', 'ClusterClaims', 'cc', 'claim', 'clusterclaim.claim.tmax.io'])(
    '%s/dev is a ClusterClaim in the namespace',
    (kind) =>
      expect(parse(`${kind}/dev`)).toEqual({
        kind: clusterClaims,
        key: { namespace: 'team', name: 'dev' },
      }),
  );

  test('a cluster-scoped object gets no namespace', () => {
    expect(parse('cluster/dev.team').key).toEqual({ name: 'dev.team' });
  });

  test.each(['dev', 'pod/dev', 'cluster/', 'cluster/a/b'])('%s is refused', (text) =>
    expect(() => parse(text)).toThrow('give clusterclaim/NAME or cluster/NAME'),
  );
});

describe('--listen', () => {
  test.each([
    ['8080', { port: 8080 }],
    [':8080', { port: 8080 }],
    ['127.0.0.1:8080', { host: '127.0.0.1', port: 8080 }],
    ['[::1]:8080', { host: '::1', port: 8080 }],
  ])('accepts %s', (text, address) => expect(parseListenAddress(text)).toEqual(address));

  test.each(['', 'localhost', 'localhost:0', ':65536'])('refuses %j', (text) =>
    expect(() => parseListenAddress(text)).toThrow('from 1 to 65535'),
  );
});

describe('--slice', () => {
  test.each([
    ['batch', { name: 'batch', resources: {} }],
    [
      'batch:cpu=2, memory=4Gi,class=gold',
      { name: 'batch', class: 'gold', resources: { cpu: '2', memory: '4Gi' } },
    ],
  ])('accepts %s', (text, slice) => expect(parseSlice(text)).toEqual(slice));

  test.each(['cpu=2', 'batch:cpu', 'batch:cpu=', 'batch:cpu=1,cpu=2'])('refuses %s', (text) =>
    expect(() => parseSlice(text)).toThrow('must be NAME:cpu=2'),
  );
});
