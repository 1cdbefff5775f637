// Hooks for a member in memory, and a stand-in for what runs them.

export function hook(
  name,
  events,
  { kind = 'Job', weight, policy, namespace = 'shop', ...rest } = {},
) {
  const annotations = {
    'helm.sh/hook': events,
    ...(weight !== undefined && { 'helm.sh/hook-weight': String(weight) }),
    ...(policy !== undefined && { 'helm.sh/hook-delete-policy': policy }),
  };
  const apiVersion = { Job: 'batch/v1', Widget: 'example.com/v1' }[kind] ?? 'v1';
  return { apiVersion, kind, metadata: { name, namespace, annotations }, ...rest };
}

const jobStatus = (type, message) => ({ conditions: [{ type, status: 'True', message }] });
const STATUSES = {
  Job: {
    succeeds: jobStatus('Complete'),
    fails: jobStatus('Failed', 'Job has reached the specified backoff limit'),
    works: { ready: 1 },
    cannotStart: {},
  },
  Pod: { succeeds: { phase: 'Succeeded' }, fails: { phase: 'Failed' } },
};

/**
 * Gives each new Job and Pod of the member the fate that `fates` has for its name, by default `succeeds`.
 * `created` lists the names of all hooks and Deployments in the order in which they were made or changed.
 */
export function runJobs(member) {
  const seen = new Set();
  const runner = { created: [], fates: {}, settle, take: () => runner.created.splice(0) };
  function settle() {
    for (const object of member.objects.values()) {
      const { uid, name, generation, annotations = {} } = object.metadata;
      if (!annotations['helm.sh/hook'] && object.kind !== 'Deployment') continue;
      if (!seen.has(`${uid} ${generation}`)) runner.created.push(name);
      seen.add(`${uid} ${generation}`);
      const status = STATUSES[object.kind]?.[runner.fates[name] ?? 'succeeds'];
      const hasEnded = object.status?.conditions || object.status?.phase;
      if (status && !hasEnded) object.status = status;
    }
  }
  member.onAnswer = settle;
  return runner;
}
