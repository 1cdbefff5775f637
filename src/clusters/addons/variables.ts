import { API_PORT } from '../../api/names.ts';
import { Stalled } from '../../common/failures.ts';
import { truncate } from '../../common/text.ts';
import { labelKeyOf, type LookUp } from '../../delivery/content/variables.ts';
import { rangesOf, type Blueprint } from '../blueprint/blueprint.ts';
import { registeredLabelsOf } from '../blueprint/labels.ts';

/** The add-ons are rendered as a check before the cluster has an endpoint, and a chart may refuse an empty value. */
const STAND_IN_ENDPOINT = `192.0.2.1:${API_PORT}`;

/** The values of `${slipway.…}` in the add-ons of one cluster. */
export function addonVariablesOf(blueprint: Blueprint): LookUp {
  const { platform, cluster } = blueprint;
  const { metadata, spec, status } = cluster;
  const [apiHost = '', apiPort = ''] = (status?.endpoint ?? STAND_IN_ENDPOINT).split(':');
  const labels = new Map(Object.entries(registeredLabelsOf(blueprint)));
  const values = new Map(
    Object.entries({
      clusterName: spec.clusterName,
      clusterID: spec.id,
      namespace: metadata.namespace,
      version: spec.version,
      region: platform.regionOf(spec),
      ...rangesOf(blueprint),
      apiHost,
      apiPort,
      ...platform.addonVariablesOf?.(spec),
    }),
  );
  return (name) => {
    const key = labelKeyOf(name);
    const value = key === undefined ? values.get(name) : labels.get(key);
    if (value !== undefined) return value;
    const remedy =
      key === undefined
        ? `the variables are ${[...values.keys()].join(', ')} and labels.KEY`
        : "the cluster has no such label; set it in the claim's spec.clusterLabels, or in the account's spec.registration.labels";
    throw new Stalled('InvalidAddon', `\${slipway.${truncate(name, 330)}} has no value: ${remedy}`);
  };
}
