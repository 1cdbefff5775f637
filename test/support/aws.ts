import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { awsClientConfig } from '../../src/sandbox/aws.ts';
import { folder } from './sandbox.ts';

export const REGION = 'eu-west-1';

const config = awsClientConfig(folder.info.aws.endpoint, REGION);
export const ec2 = new EC2(config);
export const elb = new ElasticLoadBalancingV2(config);
export const classicElb = new ElasticLoadBalancing(config);
export const secretsManager = new SecretsManager(config);

export const tagOf = ({ Tags }, key) => Tags?.find(({ Key }) => Key === key)?.Value;

export async function instancesOf(id) {
  const { Reservations } = await ec2.describeInstances({
    Filters: [{ Name: 'tag:slipway.dev/cluster-id', Values: [id] }],
  });
  return Reservations.flatMap(({ Instances }) => Instances).filter(
    ({ State }) => State.Name !== 'terminated',
  );
}

/** How many of each thing exist in the region. Tags are not consulted, so an untagged leak counts too. */
export async function census() {
  const { Reservations } = await ec2.describeInstances({});
  return {
    vpcs: (await ec2.describeVpcs({})).Vpcs.length,
    subnets: (await ec2.describeSubnets({})).Subnets.length,
    internetGateways: (await ec2.describeInternetGateways({})).InternetGateways.length,
    addresses: (await ec2.describeAddresses({})).Addresses.length,
    natGateways: (await ec2.describeNatGateways({})).NatGateways.filter(
      ({ State }) => State !== 'deleted',
    ).length,
    routeTables: (await ec2.describeRouteTables({})).RouteTables.length,
    securityGroups: (await ec2.describeSecurityGroups({})).SecurityGroups.filter(
      ({ GroupName }) => GroupName !== 'default',
    ).length,
    balancers: (await elb.describeLoadBalancers({})).LoadBalancers.length,
    classicBalancers: (await classicElb.describeLoadBalancers({})).LoadBalancerDescriptions.length,
    targetGroups: (await elb.describeTargetGroups({})).TargetGroups.length,
    instances: Reservations.flatMap(({ Instances }) => Instances).filter(
      ({ State }) => State.Name !== 'terminated',
    ).length,
    secrets: (await secretsManager.listSecrets({})).SecretList.length,
  };
}

/** What has appeared since an earlier census. */
export async function madeSince(before) {
  const now = await census();
  return Object.fromEntries(
    Object.keys(now).flatMap((kind) =>
      now[kind] === before[kind] ? [] : [[kind, now[kind] - before[kind]]],
    ),
  );
}

/** What one cluster consists of. The third route table is the VPC's main one. */
export const oneCluster = (instances) => ({
  vpcs: 1,
  subnets: 6,
  internetGateways: 1,
  addresses: 1,
  natGateways: 1,
  routeTables: 3,
  securityGroups: 3,
  balancers: 1,
  targetGroups: 1,
  instances,
});

/** An EC2 error, in the form that the real service sends. */
export const refusal = (code, status = 400) =>
  new Response(
    `<Response><Errors><Error><Code>${code}</Code><Message>Injected by a test.</Message></Error></Errors></Response>`,
    { status },
  );

/**
 * A proxy in front of moto that records every call and lets a test step into one: to act at the very
 * moment between a create and its answer, or to behave as AWS does and moto does not.
 */
export async function startGate() {
  const calls = [];
  const handlers = new Map();
  const server = createServer(
    (request, response) => void relay(request, response).catch(() => response.destroy()),
  );

  async function relay(request, response) {
    const body = await buffer(request);
    const target = request.headers['x-amz-target'];
    const input = target
      ? JSON.parse(body.toString())
      : Object.fromEntries(new URLSearchParams(body.toString()));
    const action = target?.split('.')[1] ?? input.Action;
    const { host: _, connection: __, 'content-length': ___, ...headers } = request.headers;
    const forward = () => {
      calls.push({ action, input });
      return fetch(folder.info.aws.endpoint + request.url, { method: 'POST', headers, body });
    };
    const answer = await (handlers.get(action) ?? ((pass) => pass()))(forward, input);
    if (!answer) return response.destroy();
    return response
      .writeHead(answer.status, { 'content-type': answer.headers.get('content-type') })
      .end(await answer.text());
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    calls,
    actions: () => calls.map(({ action }) => action),
    /** `handler(forward, input)` answers each call of `action`. Returning nothing drops the connection. */
    on(action, handler) {
      handlers.set(action, handler);
      return () => handlers.delete(action);
    },
    /** The same for the next call only. Resolves when the handler has run. */
    next(action, handler) {
      return new Promise((resolve, reject) => {
        handlers.set(action, async (forward, input) => {
          handlers.delete(action);
          const answer = Promise.resolve(handler(forward, input));
          answer.then(() => resolve(), reject);
          return answer;
        });
      });
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
