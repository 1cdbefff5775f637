import { expect, test } from 'vitest';
import { hasAllFieldsOf } from '../../../src/delivery/sync/intact.ts';

const object = (fields) => ({
  apiVersion: 'v1',
  kind: 'Thing',
  metadata: { name: 'x', labels: { app: 'x' }, annotations: {} },
  ...fields,
});
function live(fields, applied, manager = 'slipway') {
  const fieldsV1 = { 'f:metadata': { 'f:labels': { 'f:app': {} } }, ...applied };
  return { ...fields, metadata: { managedFields: [{ manager, operation: 'Apply', fieldsV1 }] } };
}

const DATA = { data: { a: '1', b: '2' } };
const PORTS = { ports: [{ port: 80, name: 'web' }, { port: 443 }] };
const HTTP = 'k:{"port":80,"protocol":"TCP"}';
const HTTPS = { 'k:{"port":443,"protocol":"TCP"}': { '.': {}, 'f:port': {} } };
const NESTED = { spec: { size: 1 } };

test.for([
  ['every key', true, DATA, { 'f:data': { 'f:a': {}, 'f:b': {} } }],
  ['a key that someone took', false, DATA, { 'f:data': { 'f:a': {} } }],
  ['a map that someone took', false, DATA, {}],
  ['null and an empty list', true, { a: null, b: [] }, {}],
  ['an empty list that someone filled', false, { ingress: [] }, {}, { ingress: [{}] }],
  ['null that someone filled', false, { a: null }, {}, { a: 'theirs' }],
  [
    'a map whose only list someone filled',
    false,
    { spec: { ingress: [] } },
    { 'f:spec': {} },
    { spec: { ingress: [{}] } },
  ],
  ['a finalizer that someone removed', false, { metadata: { finalizers: ['run'] } }, {}],
  ['an empty map that someone took', false, { emptyDir: {} }, {}],
  ['a list that is one field', true, { args: ['a'] }, { 'f:args': {} }],
  ['a set', true, { tags: ['a', 'b'] }, { 'f:tags': { 'v:"a"': {}, 'v:"b"': {} } }],
  ['a set that lost an item', false, { tags: ['a', 'b'] }, { 'f:tags': { 'v:"a"': {} } }],
  [
    'items whose key the server completed',
    true,
    PORTS,
    { 'f:ports': { [HTTP]: { '.': {}, 'f:port': {}, 'f:name': {} }, ...HTTPS } },
  ],
  [
    'an item that lost a field',
    false,
    PORTS,
    { 'f:ports': { [HTTP]: { 'f:port': {} }, ...HTTPS } },
  ],
  [
    'an item that lost a field, beside one of the same port',
    false,
    { ports: [PORTS.ports[0], { port: 80, protocol: 'UDP', name: 'quic' }] },
    {
      'f:ports': {
        [HTTP]: { 'f:port': {} },
        [HTTP.replace('TCP', 'UDP')]: { 'f:port': {}, 'f:protocol': {}, 'f:name': {} },
      },
    },
  ],
  ['a list that lost an item', false, PORTS, { 'f:ports': HTTPS }],
  ['a map that is one field', true, NESTED, { 'f:spec': {} }, { spec: { size: 1, more: 2 } }],
  ['a map whose only key someone took', false, NESTED, { 'f:spec': {} }, { spec: { size: 2 } }],
  [
    "a Secret's stringData",
    true,
    { kind: 'Secret', stringData: { a: 'x' } },
    { 'f:data': { 'f:a': {} } },
    {},
  ],
])('%s: intact is %s', ([, isIntact, wanted, fieldsV1, actual = wanted]) =>
  expect(hasAllFieldsOf(object(wanted), live(actual, fieldsV1))).toBe(isIntact),
);

test("another manager's fields do not count", () => {
  const fieldsV1 = { 'f:data': { 'f:a': {}, 'f:b': {} } };
  expect(hasAllFieldsOf(object(DATA), live(DATA, fieldsV1, 'kubectl'))).toBe(false);
});
