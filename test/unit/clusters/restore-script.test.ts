// Runs the script with the real bash, Python, openssl and gzip. kubeadm and ctr are stand-ins, because no
// etcd that can raise its revision is to be had. test/nodes runs it with the real ones, on etcd 3.4.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { restoreFiles } from '../../../src/clusters/kubeadm/restore-script.ts';
import { run } from '../../support/programs.ts';

const PASSPHRASE = 'correct-horse';
const STORED = execFileSync(
  'openssl',
  ['enc', '-aes-256-ctr', '-pbkdf2', '-pass', `pass:${PASSPHRASE}`],
  { input: gzipSync('the data of etcd') },
);

const KUBEADM = `#!/bin/bash
cat >"$ROOT/etc/kubernetes/manifests/etcd.yaml" <<EOF
    - --data-dir=$ROOT/var/lib/etcd
    - --initial-advertise-peer-urls=https://192.0.2.5:2380
    - --initial-cluster=new=https://192.0.2.5:2380
    - --name=new
    image: example.invalid/etcd:3
EOF`;

/** Takes the tools that the image has, and the flags that their restore knows. */
const CTR = `#!/bin/bash
[[ $* == *' images ls '* ]] && exec echo present
work=\${6#*src=}; work=\${work%%,*}; shift 8
[[ $TOOLS == *$1* ]] || exit 1
case "$*" in
  *--help) echo "$FLAGS" ;;
  *'snapshot status'*) echo '{"revision":400}' ;;
  *'snapshot restore'*) echo "$*" >"$ROOT/restored"; install -D "$work/snapshot.db" "$work/data/member/db" ;;
esac`;

async function boot({ served = STORED, ...image }) {
  const ROOT = mkdtempSync(join(tmpdir(), 'slipway-restore-'));
  const server = createServer((_request, response) => response.end(served));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    rmSync(ROOT, { recursive: true });
  });
  for (const name of ['bin', 'restore', 'var/lib', 'etc/kubernetes/manifests']) {
    mkdirSync(join(ROOT, name), { recursive: true });
  }
  for (const [name, text] of Object.entries({ kubeadm: KUBEADM, ctr: CTR })) {
    writeFileSync(join(ROOT, 'bin', name), text, { mode: 0o755 });
  }
  const url = `http://127.0.0.1:${server.address().port}/snapshot?signature=hush`;
  for (const { path, content } of restoreFiles({
    url,
    passphrase: PASSPHRASE,
    sha256: hash('sha256', STORED),
  })) {
    // The machine's folders move under ROOT, and a download is tried again without a pause.
    const moved = content
      .replaceAll(/ (\/var\/lib|\/etc\/kubernetes)/g, ` ${ROOT}$1`)
      .replace('.enc" 10', '.enc" 0');
    writeFileSync(join(ROOT, 'restore', basename(path)), moved);
  }
  const env = { PATH: `${ROOT}/bin:${process.env.PATH}`, ROOT, ...image };
  const result = await run('bash', [join(ROOT, 'restore/restore.sh'), 'kubeadm.yaml', '1000'], {
    env,
  });
  const read = (path) => existsSync(join(ROOT, path)) && readFileSync(join(ROOT, path), 'utf8');
  return { ...result, read };
}

const MEMBER =
  'snapshot restore /work/snapshot.db --data-dir=/work/data --name=new --initial-cluster=new=https://192.0.2.5:2380 --initial-advertise-peer-urls=https://192.0.2.5:2380 --initial-cluster-token=slipway-1000';

test.each([
  ['etcdutl etcdctl', '--bump-revision', `etcdutl ${MEMBER} --bump-revision=600 --mark-compacted`],
  ['etcdctl', '--bump-revision', `etcdctl ${MEMBER} --bump-revision=600 --mark-compacted`],
  ['etcdctl', '--name', `etcdctl ${MEMBER}`],
])('an image with %s that knows %s restores the snapshot', async (TOOLS, FLAGS, command) => {
  const { status, stderr, read } = await boot({ TOOLS, FLAGS });
  expect(status, stderr).toBe(0);
  expect(read('restored')).toBe(`${command}\n`);
  expect(read('var/lib/etcd/member/db')).toBe('the data of etcd');
  expect([read('restore/passphrase'), read('etc/kubernetes/manifests/etcd.yaml')]).toEqual([
    false,
    false,
  ]);
});

test('a download with the wrong checksum stops the boot, and its URL is not printed', async () => {
  const { status, stderr, read } = await boot({ served: STORED.subarray(1), TOOLS: 'etcdutl' });
  expect([status, read('restored')]).toEqual([1, false]);
  expect(stderr).toContain('wrong checksum');
  expect(stderr).not.toContain('hush');
});
