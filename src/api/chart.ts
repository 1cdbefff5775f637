// The templates of the Helm chart that come from the same source as `slipway install`.
import type { Manifest } from '../kube/objects.ts';
import { toYaml } from '../kube/yaml.ts';
import { crdOf } from './crd.ts';
import { groupOf, kinds } from './kinds.ts';
import { policies } from './policies.ts';
import { clusterApiBinding, roles } from './roles.ts';

const HEADER = '# Made by "npm run generate".\n';
const GROUPS = [...new Set(kinds.map(groupOf))];

const when = (condition: string | undefined, manifest: Manifest): string =>
  condition
    ? `{{- if ${condition} }}\n---\n${toYaml(manifest)}{{- end }}\n`
    : `---\n${toYaml(manifest)}`;

/** Each manifest is left out with the API group that `make` leaves it out with. */
function template(make: (exceptGroups: string[]) => Manifest[]): string {
  const idOf = ({ kind, metadata }: Manifest): string => `${kind} ${metadata.name}`;
  const without = GROUPS.map((group) => ({ group, left: new Set(make([group]).map(idOf)) }));
  const documents = make([]).map((manifest) => {
    const { group } = without.find(({ left }) => !left.has(idOf(manifest))) ?? {};
    return when(group && `not (has "${group}" .Values.skipGroups)`, manifest);
  });
  return HEADER + documents.join('');
}

/** Deleting a CRD deletes its objects, so Helm never does. */
const keptCrds = (exceptGroups: string[]): Manifest[] =>
  kinds
    .filter((kind) => !exceptGroups.includes(groupOf(kind)))
    .map(crdOf)
    .map((crd) => ({
      ...crd,
      metadata: { ...crd.metadata, annotations: { 'helm.sh/resource-policy': 'keep' } },
    }));

export const chartTemplates = (): Record<string, string> => ({
  'deploy/chart/templates/crds.yaml': template(keptCrds),
  'deploy/chart/templates/policies.yaml': template(policies),
  'deploy/chart/templates/roles.yaml':
    template((exceptGroups) =>
      roles(exceptGroups).filter(({ kind }) => kind !== 'Namespace' && kind !== 'ServiceAccount'),
    ) + when('.Values.clusterApi', clusterApiBinding),
});
