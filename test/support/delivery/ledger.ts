// The chart `ledger` on the sandbox, and a log of the hooks that it runs there.
import { afterAll, beforeAll } from 'vitest';
import { repositories } from '../../../src/api/repository.ts';
import {
  configMaps,
  deployments,
  namespaced,
  pods,
  serviceAccounts,
} from '../../../src/kube/builtin.ts';
import { listWatch } from '../../../src/kube/list-watch.ts';
import { projectPath } from '../programs.ts';
import { hub, members, newNamespace, unique } from '../sandbox/sandbox.ts';
import { startHelmRepository } from '../sources/servers.ts';
import { createDistribution, removeDeliveries } from './deliveries.ts';
import { to } from './distributions.ts';

export const jobs = namespaced('batch/v1', 'Job');
export const chartFolder = (name) => projectPath(`test/support/sources/charts/${name}`);

/** Serves the charts `ledger` and `vault` while the file's tests run. */
export function useCharts() {
  const watches = new AbortController();
  const permit = { name: unique('charts') };
  let repository;
  beforeAll(async () => {
    repository = await startHelmRepository();
    for (const name of ['ledger', 'vault']) await repository.publish(chartFolder(name));
    const spec = { url: repository.url, allowedNamespaces: ['*'] };
    await hub.create(repositories, { metadata: permit, spec });
  });
  afterAll(async () => {
    await removeDeliveries();
    watches.abort();
    await hub.delete(repositories, permit);
    await repository[Symbol.asyncDispose]();
  });

  /** Returns a function that lists the hooks created in the namespace, and each image of its Deployment, in order. */
  async function recordHooks(namespace, member = members['member-1']) {
    const entries = new Map();
    function onChange(before, live) {
      if (!live) return;
      const { uid, name, resourceVersion, annotations = {} } = live.metadata;
      const image = live.spec?.replicas && live.spec.template.spec.containers[0].image;
      const key = image ? `${uid} ${live.metadata.generation}` : uid;
      const isNew = image ? hasNewImage(before, image) : !entries.has(key);
      if (!isNew || !(image || annotations['helm.sh/hook'])) return;
      // All kinds are in one etcd, so their versions give the order.
      entries.set(key, { version: Number(resourceVersion), text: image || name });
    }
    const options = { signal: watches.signal, namespace, onChange };
    const kinds = [jobs, pods, configMaps, serviceAccounts, deployments];
    await Promise.all(kinds.map((kind) => listWatch(member, kind, options).synced));
    return () =>
      [...entries.values()].sort((a, b) => a.version - b.version).map(({ text }) => text);
  }

  const distribute = (helm, spec, options) =>
    createDistribution(
      {
        targets: to('member-1'),
        source: { helm: { repo: repository.url, chart: 'ledger', ...helm } },
        ...spec,
      },
      options,
    );

  /** A team's release of `ledger` on member-1. */
  async function install(helm, spec) {
    const namespace = await newNamespace();
    const log = await recordHooks(namespace);
    const release = await distribute(helm, spec, { namespace });
    const editHelm = (changes) => release.edit({ source: { helm: changes } });
    return { ...release, namespace, log, editHelm };
  }
  return { recordHooks, distribute, install, publish: (files) => repository.publish(files) };
}

const hasNewImage = (before, image) => before?.spec.template.spec.containers[0].image !== image;

export const INSTALL = ['worker', 'pre-install', 'receipt', 'ledger:1', 'post-install'];
export const UPGRADE = ['worker', 'pre-upgrade', 'receipt', 'ledger:2', 'post-upgrade'];
