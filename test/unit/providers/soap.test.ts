import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { namesServer } from '../../../activities/providers/vsphere/claim.ts';
import {
  fromEnvelope,
  Ref,
  toEnvelope,
} from '../../../activities/providers/vsphere/vcenter/soap.ts';
import { holdsFor } from '../../support/properties.ts';

test('any printable text stays text in a message', async () => {
  const awkward = fc.constantFrom(
    '<',
    '>',
    '&',
    '"',
    ']]>',
    '</password>',
    '&amp;',
    ' ',
    'é',
    '😀',
    'a',
  );
  await holdsFor(fc.string({ unit: awkward }), (password) => {
    const content = { _this: new Ref('Session"Manager', `id${password}`), password };
    expect(fromEnvelope(toEnvelope('Login', content))).toEqual({ name: 'Login', content });
  });
});

test('types are read by namespace, whatever their prefix, and a device goes back in its order', () => {
  const { content } = fromEnvelope(`<?xml version="1.0"?>
    <e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><e:Body><Response xmlns="urn:vim25">
      <task type="Task" i:type="ManagedObjectReference">task-1</task>
      <none i:type="ArrayOfString"/>
      <fault i:type="NotAuthenticated"/>
      <device i:type="VirtualDisk"><key>2000</key><backing i:type="Flat"><fileName>[a] b</fileName></backing><capacityInKB>1</capacityInKB></device>
    </Response></e:Body></e:Envelope>`);
  expect(content).toMatchObject({
    task: new Ref('Task', 'task-1'),
    none: [],
    fault: { $type: 'NotAuthenticated' },
  });
  expect(toEnvelope('Edit', { device: { ...content.device, capacityInKB: 2 } })).toContain(
    '<device xsi:type="VirtualDisk"><key>2000</key><backing xsi:type="Flat"><fileName>[a] b</fileName></backing><capacityInKB>2</capacityInKB></device>',
  );
});

test.each(['', 'Service Unavailable', '<html><body><p>Login</body></html>'])(
  '%j is not SOAP',
  (text) => {
    expect(fromEnvelope(text)).toBeUndefined();
  },
);

test.each([
  ['vcenter.example', 'VCenter.example', true],
  ['https://vcenter.example/sdk', 'vcenter.example', true],
  ['vcenter.example:443', 'vcenter.example', true],
  ['vcenter.example', 'vcenter.example:8443', true],
  ['vcenter.example:444', 'vcenter.example', false],
  ['vcenter.example.evil.example', 'vcenter.example', false],
  ['vcenter.example@evil.example', 'vcenter.example', false],
])('a claim for %s and an account on %s: %s', (claimed, server, expected) => {
  expect(namesServer(claimed, server)).toBe(expected);
});
