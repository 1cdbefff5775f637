/** The tags that both the provider and the IAM policies rely on, besides the one with a cluster's id. */
export const tagKeys = {
  /** The namespace and name of the ProvisionedCluster, with a slash between them. */
  cluster: 'slipway.dev/cluster',
  /** On boot data: the ARN of the instance that may read it. */
  instance: 'slipway.dev/instance',
  /** On all that the AWS Load Balancer Controller makes: the name that it was given for its cluster. */
  ingressCluster: 'elbv2.k8s.aws/cluster',
  /** On the balancers and target groups that a cloud controller makes. */
  service: 'kubernetes.io/service-name',
} as const;
