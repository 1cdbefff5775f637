// When a workload is restarted because its configuration has changed.
//
// Under a rollout, a workload's own metadata records the configuration that it uses. The pod template is
// changed only if the record in the member and the new one disagree about something that both name.
// So a first record restarts nothing, as on an adoption, after an upgrade or when a rollout is added.
import { digest } from '../../common/digest.ts';
import { merged, valueAt } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { groupKindOf } from '../../kube/refs.ts';

/** On a workload: `<source>=<content>,...`, with a salted digest on each side. */
export const CONFIGURATION_RECORD = 'slipway.dev/configuration';
/** On a pod template. A new value makes the workload's controller replace the pods. */
const RESTART_MARK = 'slipway.dev/restart';
/** On a workload: `"false"` says that it reloads its configuration by itself. */
const RESTARTS_ON_CHANGE = 'slipway.dev/restart-on-change';

/** The kinds that replace their pods when `spec.template` changes. A Job would have to run again. */
const RESTARTABLE_KINDS = new Set([
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => `${kind}.apps`),
  ...['CloneSet', 'StatefulSet', 'DaemonSet'].map((kind) => `${kind}.apps.kruise.io`),
  'Rollout.argoproj.io',
  'DeploymentConfig.apps.openshift.io',
]);

export const restartsOnChange = (object: Manifest): boolean =>
  RESTARTABLE_KINDS.has(groupKindOf(object)) &&
  object.metadata.annotations?.[RESTARTS_ON_CHANGE] !== 'false';

/**
 * The manifest to apply over `live`. Its pod template gets a new mark if the configuration has changed.
 * Otherwise it keeps the mark that it has, even without a rollout, since losing it would restart the pods.
 */
export function withRestartMark(object: Manifest, live: KubeObject | undefined): Manifest {
  if (!live || !RESTARTABLE_KINDS.has(groupKindOf(object))) return object;
  const present = valueAt(live, 'spec', 'template', 'metadata', 'annotations', RESTART_MARK);
  const [before, after] = [entriesIn(live), entriesIn(object)];
  const hasChanged = [...after].some(
    ([source, content]) => before.has(source) && before.get(source) !== content,
  );
  const mark = hasChanged ? digest([present, [...after]]) : present;
  if (typeof mark !== 'string') return object;
  const template = { metadata: { annotations: { [RESTART_MARK]: mark } } };
  return { ...object, ...merged(object, { spec: { template } }) };
}

const entriesIn = ({ metadata }: KubeObject): Map<string, string | undefined> =>
  new Map(
    metadata.annotations?.[CONFIGURATION_RECORD]?.split(',').map((entry) => {
      const [source = '', content] = entry.split('=');
      return [source, content];
    }),
  );
