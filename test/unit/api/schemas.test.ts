import { describe, expect, test } from 'vitest';
import { kinds } from '../../../src/api/kinds.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { projectPath, runSlipway } from '../../support/programs.ts';
import { INVALID_MANIFESTS, MINIMAL_MANIFESTS } from '../../support/sample-manifests.ts';

/** Kubernetes' limit for all annotations of an object. Client-side apply stores the manifest in one. */
const MAX_ANNOTATION_BYTES = 256 * 1024;

describe('slipway validate', () => {
  test.each(INVALID_MANIFESTS)('refuses an invalid $0.kind with "$1"', (manifest, cause) => {
    expect(validateDocuments([manifest])[0].problems.join()).toContain(cause);
  });

  test.each(MINIMAL_MANIFESTS)('accepts a minimal $kind', (manifest) => {
    expect(validateDocuments([manifest])[0].problems).toEqual([]);
  });

  test('accepts every example', async () => {
    expect(await runSlipway(['validate', '-f', projectPath('examples')])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('ClusterClaim/dev is valid'),
    });
  });
});

test.each(kinds)('the CRD of $kind is small enough for client-side apply', (kind) => {
  expect(Buffer.byteLength(JSON.stringify(crdOf(kind)))).toBeLessThan(MAX_ANNOTATION_BYTES);
});

test("each platform's block in a ProvisionedCluster has a rule that keeps it from moving the cluster", () => {
  const { spec } = crdOf(provisionedClusters).spec.versions[0].schema.openAPIV3Schema.properties;
  const blocks = Object.keys(spec.properties).filter((name) => /^provider\w+Spec$/.test(name));
  const hasRule = (block) =>
    spec['x-kubernetes-validations'].some(({ rule }) => rule.includes(`== oldSelf.${block}`));
  expect(blocks).not.toEqual([]);
  expect(blocks.filter(hasRule)).toEqual(blocks);
});
