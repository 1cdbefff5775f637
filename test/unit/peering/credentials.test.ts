import { createPublicKey, generateKeyPairSync, hash } from 'node:crypto';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { KEY_TYPES } from '../../../src/api/peering-settings.ts';
import { whyInvalidAddress } from '../../../src/peering/credentials/addresses.ts';
import { bytesOf } from '../../../src/peering/credentials/base64.ts';
import { whyInvalidClusterId } from '../../../src/peering/credentials/cluster-ids.ts';
import { withRenewal } from '../../../src/peering/credentials/credential-report.ts';
import { createCsr, verifyCsr } from '../../../src/peering/credentials/csr.ts';
import { signEksToken } from '../../../src/peering/credentials/eks-token.ts';
import {
  decodePublicKey,
  encodePublicKey,
  isNonce,
  keyFingerprintOf,
  newNonce,
  newPrivateKey,
  signNonce,
} from '../../../src/peering/credentials/keys.ts';
import {
  defaultClusterIdOf,
  iamUserNameOf,
  loginOf,
  workloadNamespaceOf,
} from '../../../src/peering/credentials/principals.ts';
import { verifyProof } from '../../../src/peering/credentials/proof.ts';
import { authorityExtension, customRequest } from '../../support/peering/signing-requests.ts';
import { holdsFor, holdsForAsync } from '../../support/properties.ts';
import { jsonIn, needsReferenceData } from '../../support/reference-data.ts';

const login = loginOf({ consumer: 'edge' });
const nonce = newNonce();
const keys = Object.fromEntries(
  await Promise.all(KEY_TYPES.map(async (type) => [type, await newPrivateKey(type)])),
);

const proofBy = async (key) => ({
  clusterID: 'edge',
  publicKey: encodePublicKey(key).toString('base64'),
  signature: signNonce(nonce, key).toString('base64'),
  csr: (await createCsr(login, key)).toString('base64'),
});

describe("Liqo's vectors", () => {
  function vectorsFor(context) {
    needsReferenceData(context);
    return jsonIn('samples/peering/vectors.json');
  }

  test('every Tenant is accepted or rejected as Liqo expects', async (context) => {
    const vectors = vectorsFor(context);
    expect(new Set(vectors.tenants.map(({ expected }) => expected))).toEqual(
      new Set(['accept', 'reject']),
    );
    for (const { name, expected, object } of vectors.tenants) {
      const result = await verifyProof(object.spec, vectors.nonce);
      expect(result.fingerprint ? 'accept' : 'reject', `${name}: ${result.message}`).toBe(expected);
    }
  });

  test('the published signature verifies, and only for its own nonce', async (context) => {
    const { published } = vectorsFor(context);
    expect(await verifyProof(published, published.nonce)).toHaveProperty('fingerprint');
    expect(await verifyProof(published, nonce)).toMatchObject({
      reason: 'SignatureVerificationFailed',
    });
  });

  test("the slice's request fits exactly the Tenants that it is for, and the names are Liqo's", async (context) => {
    const {
      consumerClusterID: consumer,
      providerClusterID,
      resourceSlice,
      tenants,
      iamUserNames,
      ...rest
    } = vectorsFor(context);
    const holder = { consumer, slice: resourceSlice.object.metadata.name };
    expect(loginOf(holder)).toEqual({
      user: resourceSlice.commonName,
      group: resourceSlice.organization,
    });
    for (const { name, object } of tenants.filter(({ expected }) => expected === 'accept')) {
      const { fingerprint } = await verifyProof(object.spec, rest.nonce);
      const { flaw } = await verifyCsr(
        bytesOf(resourceSlice.object.spec.csr),
        loginOf(holder),
        fingerprint,
      );
      expect(flaw === undefined, name).toBe(resourceSlice.forTenants.includes(name));
    }
    expect({
      controlPlane: iamUserNameOf({ consumer }, providerClusterID),
      resourceSlice: iamUserNameOf(holder, providerClusterID),
    }).toEqual(iamUserNames);
  });
});

describe('keys and requests', () => {
  test.each(KEY_TYPES)('a %s key proves itself', async (type) => {
    expect(await verifyProof(await proofBy(keys[type]), nonce)).toEqual({
      fingerprint: keyFingerprintOf(keys[type]),
    });
  });

  test('weak and unusual keys are refused', async () => {
    const unsupported = [
      generateKeyPairSync('rsa', { modulusLength: 1024 }),
      generateKeyPairSync('ec', { namedCurve: 'secp256k1' }),
      generateKeyPairSync('x25519'),
    ];
    for (const { publicKey } of unsupported) {
      const spec = { publicKey: encodePublicKey(publicKey).toString('base64') };
      expect(await verifyProof(spec, nonce)).toMatchObject({ reason: 'InvalidPublicKey' });
    }
    const weak = await createCsr(login, unsupported[0].privateKey);
    expect((await verifyCsr(weak, login)).flaw).toMatch('has a key that is not');
  });

  test.each([
    ['a second group', [{ O: ['liqo.io'] }, { O: ['admins'] }, { CN: ['edge'] }], [], 'subject'],
    [
      'a second group in the same part',
      [{ O: ['liqo.io', 'admins'] }, { CN: ['edge'] }],
      [],
      'subject',
    ],
    ['a second name', [{ O: ['liqo.io'] }, { CN: ['edge'] }, { CN: ['admin'] }], [], 'subject'],
    ['no group', [{ CN: ['edge'] }], [], 'subject'],
    ['a unit', [{ O: ['liqo.io'] }, { OU: ['x'] }, { CN: ['edge'] }], [], 'subject'],
    ['an extension', [{ O: ['liqo.io'] }, { CN: ['edge'] }], [authorityExtension()], 'extensions'],
  ])('a request with %s is refused', async (_, subject, extensions, word) => {
    const request = bytesOf(await customRequest(keys.Ed25519, subject, extensions));
    expect((await verifyCsr(request, login)).flaw).toMatch(word);
  });

  const damage = fc.record({
    at: fc.nat(),
    removed: fc.nat(3),
    added: fc.uint8Array({ maxLength: 3 }),
    flip: fc.integer({ min: 0, max: 255 }),
  });
  function damaged(bytes, { at, removed, added, flip }) {
    const index = at % bytes.length;
    const copy = Buffer.from(bytes);
    copy[index] ^= flip;
    return flip % 2
      ? copy
      : Buffer.concat([copy.subarray(0, index), added, copy.subarray(index + removed)]);
  }
  const derOf = (pem) => Buffer.from(pem.toString().replaceAll(/-----.*-----/g, ''), 'base64');
  const pemOf = (label, der) =>
    Buffer.from(`-----BEGIN ${label}-----\n${der.toString('base64')}\n-----END ${label}-----\n`);

  test.each(KEY_TYPES)(
    'damage to a %s request never throws, and never changes what is accepted',
    async (type) => {
      const der = derOf(await createCsr(login, keys[type]));
      const spki = createPublicKey(keys[type]).export({ type: 'spki', format: 'der' });
      const signed = der.subarray(
        der.indexOf(Buffer.from([2, 1, 0])),
        der.indexOf(spki) + spki.length,
      );
      let refused = 0;
      await holdsForAsync(damage, async (how) => {
        const bytes = damaged(der, how);
        const { flaw, fingerprint } = await verifyCsr(pemOf('CERTIFICATE REQUEST', bytes), login);
        refused += flaw ? 1 : 0;
        if (flaw) return;
        expect(fingerprint).toBe(keyFingerprintOf(keys[type]));
        expect(bytes.includes(signed), 'its subject and key are untouched').toBe(true);
      });
      expect(refused).toBeGreaterThan(250);
    },
  );

  test('arbitrary bytes are never a request, and never a proof', async () => {
    const good = await proofBy(keys.Ed25519);
    await holdsForAsync(
      fc.uint8Array({ maxLength: 400 }),
      fc.constantFrom('publicKey', 'signature', 'csr'),
      fc.boolean(),
      async (junk, field, isWrapped) => {
        const bytes = isWrapped
          ? pemOf(field === 'csr' ? 'CERTIFICATE REQUEST' : 'PUBLIC KEY', Buffer.from(junk))
          : Buffer.from(junk);
        expect(
          await verifyProof({ ...good, [field]: bytes.toString('base64') }, nonce),
        ).toHaveProperty('reason');
      },
    );
  });

  test.each(KEY_TYPES)('a damaged %s key is refused, or is still the same key', async (type) => {
    const good = await proofBy(keys[type]);
    const der = createPublicKey(keys[type]).export({ type: 'spki', format: 'der' });
    await holdsForAsync(damage, async (how) => {
      const publicKey = pemOf('PUBLIC KEY', damaged(der, how)).toString('base64');
      const { fingerprint } = await verifyProof({ ...good, publicKey }, nonce);
      expect([undefined, keyFingerprintOf(keys[type])]).toContain(fingerprint);
    });
  });

  test('a private key or a certificate is not taken for a public key', () => {
    expect(
      decodePublicKey(Buffer.from(keys.ECDSA.export({ type: 'pkcs8', format: 'pem' }))),
    ).toBeUndefined();
  });

  test('only the shape of a nonce may be signed', () => {
    expect(
      [
        nonce,
        `${nonce}\n`,
        nonce.slice(4),
        '',
        ' '.repeat(64) + 'TLS 1.3, client CertificateVerify',
      ].map(isNonce),
    ).toEqual([true, false, false, false, false]);
  });
});

describe('names', () => {
  test.each(['admin', 'kubernetes-admin', 'kube-scheduler', 'system:masters', 'a'.repeat(52), ''])(
    '%j is not a cluster ID',
    (id) => {
      expect(whyInvalidClusterId(id)).toBeDefined();
    },
  );

  test('any Cluster has an ID, and any slice a namespace of its own', () => {
    const name = fc.stringMatching(/^[a-z0-9]([a-z0-9]|-[a-z0-9]|\.[a-z0-9]){0,60}$/);
    void holdsFor(name, name, (cluster, slice) => {
      const consumer = defaultClusterIdOf(cluster);
      expect(whyInvalidClusterId(consumer)).toBeUndefined();
      expect(workloadNamespaceOf({ consumer, slice })).toMatch(/^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$/);
    });
    expect(workloadNamespaceOf({ consumer: 'a-b', slice: 'c' })).not.toBe(
      workloadNamespaceOf({ consumer: 'a', slice: 'b-c' }),
    );
  });

  test.each([
    [
      { server: 'https://api.example:6443', proxyURL: 'http://user:pw@proxy.example:3128' },
      undefined,
    ],
    [{ server: 'http://api.example' }, 'apiServer'],
    [{ server: 'https://user:pw@api.example' }, 'apiServer'],
    [{ server: 'https://169.254.169.254' }, 'apiServer'],
    [{ server: 'https://0xa9fea9fe' }, 'apiServer'],
    [{ server: 'https://[::ffff:169.254.169.254]' }, 'apiServer'],
    [{ server: 'https://metadata.google.internal.' }, 'apiServer'],
    [{ server: 'https://[64:ff9b::a9fe:a9fe]' }, 'apiServer'],
    [{ server: 'https://168.63.129.16' }, 'apiServer'],
    [{ server: 'https://10.0.0.1' }, undefined],
    [{ proxyURL: 'file:///etc/passwd' }, 'proxyURL'],
    [{ proxyURL: 'http://[fd00:ec2::254]' }, 'proxyURL'],
  ])('the address %j is checked without a connection', (address, field) => {
    expect(whyInvalidAddress(address)?.split(' ')[0]).toBe(field);
  });
});

test('the timer of a renewal is set when the credential is reported', () => {
  const ready = { state: 'Ready', reason: 'Active', message: 'Accepted' };
  expect(
    withRenewal(ready, { isUsable: true, renewsAt: 60_000, expiresAt: 90_000 }, 0),
  ).toMatchObject({ state: 'Ready', wakeAt: 60_000 });
  expect(withRenewal(ready, { isUsable: true }, 0).wakeAt).toBeUndefined();
});

test("an EKS token is a presigned call that names the cluster and the identity's own key", async () => {
  const config = {
    awsRegion: 'eu-west-1',
    awsClusterName: 'prod',
    awsAccessKeyID: 'FIRST',
    awsSecretAccessKey: hash('sha1', 'x'),
  };
  const urlOf = async (overrides) => {
    const [, encoded] = /^k8s-aws-v1\.([\w-]+)$/.exec(
      await signEksToken({ ...config, ...overrides }),
    );
    return new URL(Buffer.from(encoded, 'base64url').toString());
  };
  const url = await urlOf();
  expect(url.origin).toBe('https://sts.eu-west-1.amazonaws.com');
  expect(Object.fromEntries(url.searchParams)).toMatchObject({
    Action: 'GetCallerIdentity',
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
  });
  expect(url.href).not.toContain(config.awsSecretAccessKey);
  expect((await urlOf({ awsAccessKeyID: 'SECOND' })).searchParams.get('X-Amz-Credential')).toMatch(
    /^SECOND\//,
  );
});
