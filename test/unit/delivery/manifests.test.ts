import { expect, test } from 'vitest';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';

const resource = { apiVersion: 'v1', kind: 'ConfigMap' };

test.for([
  [undefined, undefined, 'default'],
  [undefined, 'from-flag', 'from-flag'],
  [null, 'from-flag', 'from-flag'],
  ['', 'from-flag', 'from-flag'],
  ['own', 'from-flag', 'own'],
])(
  'a Distribution in a file with the namespace %j, given the default %j, is in %s',
  ([namespace, fallback, expected]) => {
    const document = {
      apiVersion: 'rocket.hextech.io/v1alpha1',
      kind: 'Distribution',
      metadata: { name: 'web', namespace },
      spec: { resource, targets: { all: true } },
    };
    expect(validateDocuments([document], fallback)).toMatchObject([
      { problems: [], object: { metadata: { namespace: expected } } },
    ]);
  },
);
