import { LIFECYCLE_KINDS } from '../../temporal/contract.ts';
import { kinds } from '../api/kinds.ts';
import { VERSION } from '../common/build.ts';
import { toYaml } from '../kube/yaml.ts';
import { buildRecord } from './build-record.ts';
import { chartTemplates } from './chart.ts';
import { crdOf } from './crd.ts';
import { argoHealthChecks, fluxHealthChecks } from './health-checks.ts';
import { policies } from './policies/index.ts';
import { renderReference } from './reference.ts';
import { roles } from './roles.ts';

/** An Infrastructure's status describes its cluster, and has no health. */
const kindsWithHealth = kinds.filter(
  ({ kind }) => kind !== 'Infrastructure' && LIFECYCLE_KINDS.some((each) => each === kind),
);

export const renderCrds = (): string => toYaml(...kinds.map(crdOf));

/** The committed files that are made from the schemas, by path. */
export const generatedFiles = (): Record<string, string> => ({
  'deploy/crds.yaml': renderCrds(),
  'deploy/roles.yaml': toYaml(...roles(), buildRecord(VERSION)),
  'deploy/policies.yaml': toYaml(...policies()),
  ...chartTemplates(),
  'deploy/gitops/argocd-health.yaml': argoHealthChecks(kindsWithHealth),
  'deploy/gitops/flux-health.yaml': fluxHealthChecks(kindsWithHealth),
  'docs/api.md': renderReference(),
});
