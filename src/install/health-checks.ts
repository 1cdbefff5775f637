// Health checks for Slipway's kinds, in the formats of Argo CD and Flux.
import type { Kind } from '../api/kind.ts';
import { groupOf } from '../kube/refs.ts';
import { toYaml } from '../kube/yaml.ts';

/** These kinds keep their original API's form of `conditions`, so their state is read from `status.phase`. */
const BY_PHASE = ['Distribution', 'ResourceSlice'];

const STATE_FROM_CONDITIONS = `local state = "NotReady"
local states = { Ready = "Ready", Reconciling = "Progressing", Stalled = "Stalled" }
for _, condition in ipairs(status.conditions or {}) do
  if condition.reason == "Paused" or condition.reason == "RolloutPaused" then state = "Paused" end
  if condition.status == "True" and states[condition.type] then state = states[condition.type] end
end`;

const luaFor = ({ kind }: Kind): string => `local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for Slipway" }
end
${BY_PHASE.includes(kind) ? 'local state = status.phase' : STATE_FROM_CONDITIONS}
local healths = { Ready = "Healthy", Stalled = "Degraded", NotReady = "Degraded", Paused = "Suspended" }
return { status = healths[state] or "Progressing", message = status.message }
`;

export const argoHealthChecks = (kinds: readonly Kind[]): string =>
  `# kubectl -n argocd patch configmap argocd-cm --patch-file argocd-health.yaml\n${toYaml({
    data: Object.fromEntries(
      kinds.map((kind) => [
        `resource.customizations.health.${groupOf(kind)}_${kind.kind}`,
        luaFor(kind),
      ]),
    ),
  })}`;

export function fluxHealthChecks(kinds: readonly Kind[]): string {
  const healthCheckExprs = kinds.map(({ apiVersion, kind }) => {
    const is = (state: string): string =>
      BY_PHASE.includes(kind)
        ? `status.phase == '${state}'`
        : `status.conditions.exists(c, c.type == '${state}' && c.status == 'True')`;
    return {
      apiVersion,
      kind,
      inProgress: 'status.observedGeneration != metadata.generation',
      failed: is('Stalled'),
      current: is('Ready'),
    };
  });
  return `# Merge this into each Kustomization that waits for Slipway's objects.\n${toYaml({ spec: { healthCheckExprs } })}`;
}
