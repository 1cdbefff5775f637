import { expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { descriptionOf } from '../../../src/clusters/blueprint/description.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { cloudConfigOf } from '../../../src/members/infrastructure/cloud-config.ts';
import { placementLabels } from '../../../src/members/infrastructure/placement-labels.ts';
import {
  withEndpointsOfSpec,
  withSyncedAddresses,
} from '../../../src/members/infrastructure/platform-status.ts';

const [A, B, C] = ['192.0.2.1', '2001:db8::1', '192.0.2.3'];

test.each([
  [{}, {}, 0],
  [{ ingressIP: A }, { ingressIP: A, ingressIPs: [A] }, 0],
  [{ ingressIPs: [A, B] }, { ingressIP: A, ingressIPs: [A, B] }, 0],
  [{ ingressIP: B, ingressIPs: [A, B] }, { ingressIP: A, ingressIPs: [A, B] }, 0],
  [{ ingressIP: C, ingressIPs: [A] }, { ingressIP: A, ingressIPs: [A] }, 1],
  [undefined, undefined, 0],
])('the addresses %j become %j', (vsphere, expected, warnings) => {
  const { status, overruled } = withSyncedAddresses({
    platformStatus: { type: 'VSphere', vsphere },
  });
  expect([status.platformStatus.vsphere, overruled.length]).toEqual([expected, warnings]);
});

test('only the effective platform is touched', () => {
  const status = { platform: 'PowerVS', platformStatus: { vsphere: { ingressIP: A } } };
  expect(withSyncedAddresses(status).status).toBe(status);
  expect(
    withEndpointsOfSpec(status, { platformSpec: { type: 'AWS', aws: { serviceEndpoints: [{}] } } }),
  ).toBe(status);
  expect(() => withEndpointsOfSpec({ platform: 'AWS' }, { platformSpec: { type: 'GCP' } })).toThrow(
    'set it to AWS',
  );
});

test.each([
  'https://',
  'https://a.example?x=1',
  'https://a.example/x',
  'https://a.example\n[Global]',
  undefined,
])('the endpoint %j is refused', (url) => {
  expect(() =>
    withEndpointsOfSpec(
      { platform: 'AWS' },
      { platformSpec: { aws: { serviceEndpoints: [{ name: 'ec2', url }] } } },
    ),
  ).toThrow('needs a url');
});

const configOn = (platformStatus, source) =>
  cloudConfigOf(
    { spec: { cloudConfig: { name: 'source', key: 'config' } }, status: { platformStatus } },
    source,
  );
const text = (config) => ({ data: { config } });
const aws = {
  type: 'AWS',
  aws: { region: 'us-west-2', serviceEndpoints: [{ name: 'ec2', url: 'https://ec2.example' }] },
};
const azure = (cloudName) => ({ type: 'Azure', azure: { cloudName } });

test('a cloud config keeps its other keys, stays binary if it was, and may lack its key', () => {
  expect(configOn({ type: 'GCP' }, { data: { ca: 'x' }, binaryData: { config: '/w==' } })).toEqual({
    data: { ca: 'x' },
    binaryData: { 'cloud.conf': '/w==' },
  });
  expect(configOn({ type: 'GCP' }, { data: { ca: 'x' } })).toEqual({
    data: { ca: 'x' },
    binaryData: {},
  });
  expect(configOn(azure(''), { binaryData: { config: toBase64('{}') } }).binaryData).toEqual({
    'cloud.conf': toBase64('{\n\t"cloud": "AzurePublicCloud"\n}\n'),
  });
});

test.each([
  [azure('AzureChinaCloud'), undefined, '{\n\t"cloud": "AzureChinaCloud"\n}\n'],
  [
    azure(''),
    text('zone: b\ncloud: ""\naadId: 1'),
    '{\n\t"aadId": 1,\n\t"cloud": "AzurePublicCloud",\n\t"zone": "b"\n}\n',
  ],
  [azure(), text('{ "cloud":"AZUREPUBLICCLOUD" }'), '{ "cloud":"AZUREPUBLICCLOUD" }'],
  [aws, undefined, expect.stringMatching(/^\n\[ServiceOverride "0"\]\n\tService = ec2\n/)],
  [
    aws,
    text('; note\r\n[global]\r\nZone = a\r\n'),
    expect.stringMatching(/^; note\r\n\[global\]\r\nZone = a\r\n\n\[ServiceOverride/),
  ],
])('on %j the source %j gives its cloud.conf', (platform, source, expected) => {
  expect(configOn(platform, source).data).toEqual({ 'cloud.conf': expected });
});

test.each([
  [azure(), '{"cloud": "AzureChinaCloud"}', 'the cluster is in AzurePublicCloud'],
  [azure(), '{"cloud": 1}', 'has the cloud 1'],
  [azure(), '[1]', 'not a JSON or YAML object'],
  [aws, '[Global]\n[serviceoverride "x"]', 'ServiceOverride section of its own'],
  [aws, '[Global]\n{"json": true}', 'correct line 2'],
  [{ ...aws, aws: { ...aws.aws, region: '' } }, '', 'need a region'],
])('on %j the source %j is refused', (platform, source, cause) => {
  expect(() => configOn(platform, text(source))).toThrow(cause);
});

test("a later OpenShift's values still make valid labels", () => {
  expect(
    Object.values(
      placementLabels({
        platformStatus: { type: 'External' },
        controlPlaneTopology: 'DualReplica',
        infrastructureTopology: 'not a label',
      }),
    ),
  ).toEqual(['None', 'DualReplica', 'Unknown']);
  expect(placementLabels({ controlPlaneTopology: 'HighlyAvailable' })).toBeUndefined();
});

test('the longest cluster name gives an infrastructure name of at most 27 characters', () => {
  const spec = {
    provider: 'AWS',
    id: '0123456789abcdef',
    clusterName: `${'a'.repeat(20)}-${'b'.repeat(26)}`,
    masterNum: 3,
    workerNum: 1,
  };
  expect(descriptionOf({ spec }, platforms.AWS)).toMatchObject({
    infrastructureName: `${'a'.repeat(20)}-01234`,
    infrastructureTopology: 'SingleReplica',
  });
});
