import { z } from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { annotations } from './names.ts';
import * as fields from './fields.ts';

export const clusterIdentity = z.strictObject({
  uid: z
    .string()
    .optional()
    .describe(
      "The UID of the cluster's `kube-system` namespace. It is unset if the credentials may not read that namespace.",
    ),
  endpoint: z
    .string()
    .describe(
      "A digest of the cluster's address and CA. It identifies the cluster when `uid` is unset.",
    ),
  specId: z
    .string()
    .optional()
    .describe('The value that `spec.id` had when the cluster was last seen.'),
  since: fields.time.describe("When this Cluster's name was first seen to refer to this cluster."),
  incarnation: z
    .int()
    .optional()
    .describe(
      "How many times the cluster behind this Cluster's name has been replaced by another.",
    ),
});

export type ClusterIdentity = z.output<typeof clusterIdentity>;

type Identified = KubeObject & { status?: { identity?: ClusterIdentity } };

/** Falls back on the annotation, because a restore may drop the status. */
export const recordedClusterIdentityOf = ({
  metadata,
  status,
}: Identified): ClusterIdentity | undefined =>
  status?.identity ?? parseIdentity(metadata.name, metadata.annotations?.[annotations.identity]);

/**
 * An identity as JSON, for an annotation or a Secret. It includes the Cluster's name, so that a
 * copy of the manifest under another name does not inherit the identity.
 */
export const serializeIdentity = (
  name: string,
  { uid, endpoint, specId, since, incarnation }: ClusterIdentity,
): string => JSON.stringify({ name, identity: { uid, endpoint, specId, since, incarnation } });

const storedIdentity = z.object({ name: z.string(), identity: clusterIdentity });

export function parseIdentity(name: string, text?: string): ClusterIdentity | undefined {
  if (!text) return undefined;
  try {
    const stored = storedIdentity.parse(JSON.parse(text));
    return stored.name === name ? stored.identity : undefined;
  } catch {
    // Anyone who may edit the Cluster can damage the annotation. That is harmless, because the next
    // probe learns the identity again.
    return undefined;
  }
}
