// The tests share one cluster, and each passes whichever credentials the one before has left.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { createRecipient } from '../../../src/clusters/access/sealing.ts';
import {
  clusterRoleBindings,
  nodes,
  secretData,
  secrets,
  secretText,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { MemberClients } from '../../../src/members/access/member-clients.ts';
import { describeCertificate, issueAdministrator } from '../../../src/pki/certificates.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { connectAsOwner, deleteCluster } from '../../support/clusters/claims.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import {
  eventually,
  hub,
  newNamespace,
  slipway,
  slipwayOk,
  userWithRole,
} from '../../support/sandbox/sandbox.ts';

const FORBIDDEN = { code: 403 };
let team, elsewhere, dev, member, requester, approver, stranger;

beforeAll(async () => {
  [team, elsewhere] = await Promise.all([newTeam(), newNamespace()]);
  [dev, requester, approver, stranger] = await Promise.all([
    buildCluster(team),
    userWithRole('slipway-requester', team.namespace),
    userWithRole('slipway-approver', team.namespace),
    userWithRole('slipway-requester', elsewhere),
  ]);
  member = { name: `dev.${team.namespace}` };
}, 200_000);
afterAll(() => team.cleanUp(), 200_000);

const as = ({ kubeconfig }) => ['--kubeconfig', kubeconfig, '-n', team.namespace];
const systemKey = (part) => ({ namespace: 'slipway-system', name: `${dev.spec.id}-${part}` });
const connect = (text) => KubeClient.to(parseStoredKubeconfig(text, 'the kubeconfig'));
const connectAsHub = async () =>
  connect(secretText(await hub.get(secrets, systemKey('kubeconfig')), 'value'));
const annotate = (client, annotations) =>
  client.patch(provisionedClusters, dev.key, { metadata: { annotations } });
const untilWorking = (client) => eventually(() => client.list(nodes));
const untilRevoked = (client) =>
  eventually(() => expect(client.list(nodes)).rejects.toMatchObject(FORBIDDEN));

async function whoIs(client) {
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  return (await client.send({ method: 'POST', path, body: {} })).status.userInfo;
}

test("a requester gets the owner's kubeconfig, but cannot read a Secret or act as the hub", async () => {
  const printed = await slipwayOk(...as(requester), 'kubeconfig', 'clusterclaim/request');
  const key = { namespace: team.namespace, name: 'dev-kubeconfig' };
  expect(printed).toBe(secretText(await hub.get(secrets, key), 'value'));
  const owner = connect(printed);
  expect(await owner.list(nodes)).toHaveLength(2);

  const { metadata, status } = await dev.read();
  const groups = ['system:authenticated'];
  expect(await whoIs(owner)).toMatchObject({ username: status.credentials.owner.user, groups });
  expect(await whoIs(await connectAsHub())).toMatchObject({
    username: status.credentials.hub.user,
    groups,
  });
  expect(status.credentials.owner.user).not.toBe(status.credentials.hub.user);
  expect(Object.keys(metadata.annotations).join()).not.toContain('kubeconfig');
  await expect(requester.client.get(secrets, key)).rejects.toMatchObject(FORBIDDEN);
});

test("an approver or another team cannot get or rotate the owner's kubeconfig", async () => {
  const attempts = [approver, stranger].flatMap((user) =>
    ['kubeconfig', 'rotate'].map((command) =>
      slipway(...as(user), command, 'clusterclaim/request'),
    ),
  );
  for (const result of await Promise.all(attempts)) {
    expect(result).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining('forbidden') });
  }
});

test('an approver cannot open the answer to a requester, even on a paused cluster', async () => {
  const request = 'kubeconfig.slipway.dev/seen';
  const [own, other] = await Promise.all([createRecipient(), createRecipient()]);
  await annotate(hub, { 'slipway.dev/paused': 'true' });
  onTestFinished(() => annotate(hub, { 'slipway.dev/paused': null, [request]: null }));
  await annotate(requester.client, { [request]: own.publicKey });
  const answer = await eventually(async () => {
    const { annotations } = (await approver.client.get(provisionedClusters, dev.key)).metadata;
    expect(annotations[request]).not.toBe(own.publicKey);
    return annotations[request];
  });
  await expect(other.open(answer)).rejects.toThrow('decryption operation failed');
  expect(await own.open(answer)).toContain('client-key-data');
});

test("a requester cannot forge an answer, flood the cluster with requests, or rotate the hub's credential", async () => {
  const { publicKey } = await createRecipient();
  const many = Array.from({ length: 17 }, (_, n) => [`kubeconfig.slipway.dev/${n}`, publicKey]);
  for (const [annotations, refusal] of [
    [{ 'kubeconfig.slipway.dev/forged': 'a.b.c.d.e' }, 'only a public key'],
    [Object.fromEntries(many), 'open requests'],
    [{ 'slipway.dev/rotate-hub': 'now' }, 'only an administrator'],
  ]) {
    await expect(annotate(requester.client, annotations)).rejects.toThrow(refusal);
  }
});

test("another team cannot get the kubeconfig through a ProvisionedCluster that has the cluster's id", async () => {
  const annotations = { 'slipway.dev/built-at': timestamp(new Date()) };
  const metadata = { namespace: elsewhere, name: 'dev', annotations };
  const copy = await hub.create(provisionedClusters, { metadata, spec: dev.spec });
  onTestFinished(() => deleteCluster(copy));
  expect(
    await slipway(
      '--kubeconfig',
      stranger.kubeconfig,
      '-n',
      elsewhere,
      'kubeconfig',
      'provisionedcluster/dev',
    ),
  ).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining('has no kubeconfig') });
});

test("an owner's kubeconfig cannot be used after a rotation, even if the hub's Secret is restored", async () => {
  const [old, asHub] = await Promise.all([connectAsOwner(dev), connectAsHub()]);
  const backup = await hub.get(secrets, systemKey('kubeconfig'));
  expect(await slipwayOk(...as(requester), 'rotate', 'clusterclaim/request')).toContain(
    'no longer works',
  );
  const current = await connectAsOwner(dev);
  await Promise.all([untilRevoked(old), untilWorking(current), untilWorking(asHub)]);

  await hub.patch(secrets, backup.metadata, { data: backup.data });
  await dev.retry();
  await eventually(async () => {
    const { credentials } = (await connectAsOwner(dev)).endpoint;
    expect(credentials.cert).not.toBe(current.endpoint.credentials.cert);
  });
  await untilWorking(await connectAsOwner(dev));
  await Promise.all([untilRevoked(old), untilWorking(current)]);
});

test("the hub's credential for a built cluster cannot be used after a rotation, and work under way goes on", async () => {
  const [old, owner] = await Promise.all([connectAsHub(), connectAsOwner(dev)]);
  const atWork = await new MemberClients(hub).connect(await hub.get(clusters, member));
  await atWork.list(nodes);
  await slipwayOk('rotate', `cluster/${member.name}`);
  const current = await connectAsHub();
  await Promise.all([untilRevoked(old), untilWorking(current), untilWorking(owner)]);
  expect(await atWork.list(nodes)).toHaveLength(2);
});

test("an owner cannot lock the hub out by deleting its binding, and the hub's old user stays revoked", async () => {
  const old = await connectAsHub();
  await (await connectAsOwner(dev)).delete(clusterRoleBindings, { name: 'slipway:hub' });
  await untilRevoked(old);
  await eventually(async () => (await connectAsHub()).list(nodes));
  await untilRevoked(old);
});

test('a cluster that has the certificate of release 0.3.0 gets revocable ones, and rotate says until when the old one works', async () => {
  const ca = await hub.get(secrets, systemKey('ca'));
  const credentials = await issueAdministrator({
    cert: secretText(ca, 'tls.crt'),
    key: secretText(ca, 'tls.key'),
  });
  const value = renderKubeconfig('dev', { ...dev.owner.endpoint, credentials });
  const data = secretData({ value });
  await hub.patch(secrets, systemKey('kubeconfig'), { data: { ...data, owner: null } });
  await hub.patch(secrets, { namespace: team.namespace, name: 'dev-kubeconfig' }, { data });
  const shared = connect(value);
  for (const name of ['slipway:hub', 'slipway:owner']) {
    await shared.delete(clusterRoleBindings, { name });
  }
  await hub.patch(provisionedClusters, dev.key, { status: { credentials: null } }, 'status');

  const irrevocableUntil = timestamp(describeCertificate(credentials.cert).expiresAt);
  await dev.until({ credentials: { irrevocableUntil } });
  await eventually(async () => {
    for (const client of [await connectAsOwner(dev), await connectAsHub()]) {
      expect((await whoIs(client)).groups).toEqual(['system:authenticated']);
      await client.list(nodes);
    }
  });
  expect(await slipwayOk(...as(requester), 'rotate', 'clusterclaim/request')).toContain(
    `works until ${irrevocableUntil}`,
  );
  expect(await shared.list(nodes)).toHaveLength(2);
});
