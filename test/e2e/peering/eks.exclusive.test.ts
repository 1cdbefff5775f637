// A provider that is an EKS cluster, which moto and a front end simulate.
import { createHmac, hash } from 'node:crypto';
import { IAM } from '@aws-sdk/client-iam';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import {
  configMaps,
  fromBase64,
  pods,
  secretData,
  secrets,
  signingRequests,
} from '../../../src/kube/builtin.ts';
import { iamUserNameOf } from '../../../src/peering/credentials/principals.ts';
import { awsClientConfig } from '../../../src/sandbox/platforms/aws.ts';
import { sandboxRestart } from '../../../src/sandbox/sandbox.ts';
import { startFrontEnd } from '../../support/peering/front-end.ts';
import {
  applyPeering,
  codeOf,
  configurePeering,
  connectWithIdentity,
  CONSUMER,
  CONTROL_PLANE,
  onProvider,
  provider,
  PROVIDER,
  tenantKey,
  unpeer,
  unpeerAll,
  untilAnswered,
  untilCode,
  untilNoPeerObjects,
  untilPeered,
} from '../../support/peering/peering.ts';
import { startAwsGate } from '../../support/providers/aws.ts';
import { fetchRecordedTexts, placesWith } from '../../support/sandbox/leaks.ts';
import {
  eventually,
  folder,
  hub,
  slipway,
  untilStatus,
  withCondition,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

afterEach(unpeerAll);
afterAll(() => configurePeering(PROVIDER, {}));

describe('EKS', () => {
  const EKS = { clusterName: 'lender', region: 'eu-west-1' };
  const AWS_AUTH = { namespace: 'kube-system', name: 'aws-auth' };
  const OTHERS =
    '# The platform team\n- userarn: arn:aws:iam::123456789012:user/operator\n  username: operator\n';
  const iam = new IAM(awsClientConfig(folder.info.aws.endpoint));
  /** What only AWS knows: the secret and the user of each access key. */
  const accessKeys = new Map();
  let gate, front;

  const mapUsers = async () => (await provider.get(configMaps, AWS_AUTH)).data.mapUsers;
  const setMapUsers = (text) => provider.patch(configMaps, AWS_AUTH, { data: { mapUsers: text } });
  const keysOf = async (UserName) =>
    (await iam.listAccessKeys({ UserName })).AccessKeyMetadata.map(
      ({ AccessKeyId }) => AccessKeyId,
    );

  /** Signature Version 4, written out so that the check does not share the product's signer. */
  function signatureOf({ host, searchParams }, secret) {
    const scope = searchParams.get('X-Amz-Credential').split('/').slice(1);
    const query = [...searchParams]
      .filter(([name]) => name !== 'X-Amz-Signature')
      .map((pair) => pair.map(encodeURIComponent).join('='))
      .toSorted((a, b) => (a < b ? -1 : 1));
    const request = [
      'GET',
      '/',
      query.join('&'),
      `host:${host}`,
      `x-k8s-aws-id:${EKS.clusterName}`,
      '',
      'host;x-k8s-aws-id',
      hash('sha256', ''),
    ];
    const signed = [
      'AWS4-HMAC-SHA256',
      searchParams.get('X-Amz-Date'),
      scope.join('/'),
      hash('sha256', request.join('\n')),
    ];
    return [...scope, signed.join('\n')]
      .reduce((key, text) => createHmac('sha256', key).update(text).digest(), `AWS4${secret}`)
      .toString('hex');
  }

  /** The URL in a token is checked here, and never fetched. */
  async function identify({ headers }) {
    const url = URL.parse(
      Buffer.from(
        headers.authorization?.replace('Bearer k8s-aws-v1.', '') ?? '',
        'base64url',
      ).toString(),
    );
    const keyId = url?.searchParams.get('X-Amz-Credential')?.split('/')[0];
    const { secret, user } = accessKeys.get(keyId) ?? {};
    if (!secret || signatureOf(url, secret) !== url.searchParams.get('X-Amz-Signature')) {
      return undefined;
    }
    const entry = parse(await mapUsers()).find(({ userarn }) => userarn.endsWith(`/${user}`));
    return entry && (await keysOf(user)).includes(keyId)
      ? { name: entry.username, groups: entry.groups }
      : undefined;
  }

  async function noteKey(forward, { UserName: user }) {
    const answer = await forward();
    const text = await answer.clone().text();
    accessKeys.set(/<AccessKeyId>(.+?)</.exec(text)[1], {
      user,
      secret: /<SecretAccessKey>(.+?)</.exec(text)[1],
    });
    return answer;
  }

  beforeAll(async () => {
    [gate, front] = await Promise.all([startAwsGate(), startFrontEnd(provider, identify)]);
    const { spec } = await hub.get(cloudAccounts, { name: 'aws' });
    await hub.apply(cloudAccounts, {
      metadata: { name: 'eks' },
      spec: { ...spec, allowedNamespaces: [], aws: { endpoint: gate.url } },
    });
    await provider.apply(configMaps, { metadata: AWS_AUTH, data: { mapUsers: OTHERS } });
    return () => {
      gate.close();
      front.close();
    };
  });

  test('generated users survive a lost key, a crash and other edits of aws-auth, and are removed', async () => {
    const { apiServer, caData } = front;
    await configurePeering(PROVIDER, {
      apiServer,
      caData,
      eks: { ...EKS, createUsersWith: 'eks' },
    });
    const neighbour = '- userarn: arn:aws:iam::123456789012:user/late\n  username: late\n';
    const crash = gate.next('CreateAccessKey', async (forward) => {
      await forward();
      gate.on('CreateAccessKey', noteKey);
      await setMapUsers(OTHERS + neighbour);
      await sandboxRestart(folder, 'worker');
    });
    const slices = ['one', 'two'].map((name) => ({ name, resources: { cpu: 1, pods: 5 } }));
    const peering = await applyPeering({ slices });
    await crash;
    const { status } = await untilPeered(peering);

    const users = [undefined, 'one', 'two'].map((slice) =>
      iamUserNameOf({ consumer: CONSUMER, slice }, PROVIDER),
    );
    for (const user of users) expect(await keysOf(user)).toHaveLength(1);
    expect(parse(await mapUsers())).toHaveLength(5);
    expect(await provider.list(signingRequests)).toEqual([]);
    const { authParams } = (await provider.get(tenants, tenantKey())).status;
    expect([fromBase64(authParams.ca), authParams.signedCRT]).toEqual([caData, undefined]);
    const [one, two] = await Promise.all(
      slices.map(({ name }) => connectWithIdentity(`resourceslice-${name}`)),
    );
    const { namespace } = status.slices[0];
    expect([
      await codeOf(one.list(pods, { namespace })),
      await codeOf(two.list(pods, { namespace })),
    ]).toEqual([200, 403]);

    // As when the namespace is deleted first: the record of a user goes before its Tenant does.
    await provider.patch(tenants, tenantKey(), {
      metadata: { annotations: { 'slipway.dev/paused': 'true' } },
    });
    await untilAnswered(provider, tenants, tenantKey(), withReadyReason('Paused'));
    await provider.delete(secrets, onProvider('liqo-remote-certificate'));
    const unpeered = unpeer(peering);
    await eventually(async () =>
      expect((await provider.get(tenants, tenantKey())).metadata.deletionTimestamp).toBeDefined(),
    );
    await provider.patch(tenants, tenantKey(), {
      metadata: { annotations: { 'slipway.dev/paused': null } },
    });
    await unpeered;
    expect(await mapUsers()).toBe(OTHERS + neighbour);
    expect(
      (await iam.listUsers({})).Users.filter(({ UserName }) => users.includes(UserName)),
    ).toEqual([]);
    expect(await codeOf(one.list(pods, { namespace }))).toBe(401);
    await untilNoPeerObjects();
    const texts = await fetchRecordedTexts(
      "SlipwayKind IN ('Peering', 'Tenant', 'Identity', 'ResourceSlice', 'Renew') AND ExecutionTime > '" +
        peering.metadata.creationTimestamp +
        "'",
    );
    expect(placesWith(texts, 'Issue the credential')).not.toEqual([]);
    for (const { secret } of accessKeys.values()) expect(placesWith(texts, secret)).toEqual([]);
  });

  test('a supplied user needs no IAM call, keeps the proxy, and is left as it was', async () => {
    const { apiServer, caData } = front;
    await configurePeering(PROVIDER, { apiServer, caData, eks: EKS });
    const peering = await applyPeering();
    await untilStatus(peerings, peering, withCondition('Stalled', { reason: 'NoIamUser' }));

    const UserName = peering.metadata.name;
    const { Arn: arn } = (await iam.createUser({ UserName })).User;
    const { AccessKeyId, SecretAccessKey } = (await iam.createAccessKey({ UserName })).AccessKey;
    accessKeys.set(AccessKeyId, { user: UserName, secret: SecretAccessKey });
    const mapped = `${OTHERS}- { userarn: '${arn}', username: ${CONSUMER}, groups: [liqo.io] }\n`;
    await setMapUsers(mapped);
    await hub.create(secrets, {
      metadata: { namespace: 'slipway-system', name: UserName },
      data: secretData({
        AWS_ACCESS_KEY_ID: `${AccessKeyId}\n`,
        AWS_SECRET_ACCESS_KEY: SecretAccessKey,
      }),
    });
    const calls = gate.calls.length;
    await configurePeering(PROVIDER, {
      apiServer,
      caData,
      eks: { ...EKS, users: [{ consumer: CONSUMER, arn, secretName: UserName }] },
    });
    await untilPeered(peering);
    expect(await slipway('renew', `peering/${peering.metadata.name}`)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('IAM access keys, which do not expire'),
    });
    const client = await connectWithIdentity(CONTROL_PLANE);
    await hub.patch(peerings, peering.metadata, { spec: { proxyURL: folder.info.proxyURL } });
    await eventually(async () =>
      expect((await connectWithIdentity(CONTROL_PLANE)).endpoint.proxyURL).toBe(
        folder.info.proxyURL,
      ),
    );

    await unpeer(peering);
    await untilCode(() => client.list(resourceSlices, { namespace: onProvider().namespace }), 403);
    expect([gate.calls.length, await mapUsers(), await keysOf(UserName)]).toEqual([
      calls,
      mapped,
      [AccessKeyId],
    ]);
  });
});
