import { toYaml } from '../kube/yaml.ts';
import { crdOf } from './crd.ts';
import { kinds } from './kinds.ts';
import { policies } from './policies.ts';
import { renderReference } from './reference.ts';
import { roles } from './roles.ts';

export const renderCrds = (): string => toYaml(...kinds.map(crdOf));

/** The committed files that are made from the schemas, by path. */
export const generatedFiles = (): Record<string, string> => ({
  'deploy/crds.yaml': renderCrds(),
  'deploy/roles.yaml': toYaml(...roles()),
  'deploy/policies.yaml': toYaml(...policies()),
  'docs/api.md': renderReference(),
});
