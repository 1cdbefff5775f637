/**
 * What the cloud provider and the storage driver inside a cluster may do on Harvester. Whoever has root
 * in that cluster can do the same. This is among the inputs of every cluster that has a cloud provider,
 * so a release that changes it also changes the rights of running clusters.
 */
export const CLOUD_PROVIDER_RIGHTS = {
  /** Harvester's own roles. They can change any VM, disk and snapshot in their scope. */
  inTargetNamespace: {
    cloudProvider: 'harvesterhci.io:cloudprovider',
    storageDriver: 'harvesterhci.io:csi-driver',
  },
  /** What the storage driver reads outside the target namespace. */
  everywhere: [
    {
      apiGroups: ['storage.k8s.io'],
      resources: ['storageclasses', 'volumeattachments'],
      verbs: ['get', 'list', 'watch'],
    },
    {
      apiGroups: ['harvesterhci.io'],
      resources: ['settings'],
      resourceNames: ['csi-driver-config', 'csi-online-expand-validation'],
      verbs: ['get'],
    },
    // Drivers around 0.1.20 attach no volume without this. Longhorn keeps them all in its own namespace.
    { apiGroups: ['longhorn.io'], resources: ['volumes'], verbs: ['get'] },
  ],
};
