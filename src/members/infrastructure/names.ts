// The objects that OpenShift's operators read and write for an Infrastructure.

/** The Infrastructure by which a cluster describes itself. */
export const OWN_INFRASTRUCTURE = { name: 'cluster' };

/** The ConfigMap that Slipway writes. */
export const CLOUD_CONFIG = { namespace: 'openshift-config-managed', name: 'kube-cloud-config' };

/** The namespace of the ConfigMap that `spec.cloudConfig` names. */
export const CLOUD_CONFIG_SOURCES = 'openshift-config';

/** The installer's ConfigMap, which has the AWS region if an old status does not. */
export const INSTALL_CONFIG = { namespace: 'kube-system', name: 'cluster-config-v1' };
