// The labels and annotations that a Peering puts on the objects that it creates in the two clusters.
import { annotationOf, labelOf, peeringMarks } from '../../api/liqo-names.ts';
import { annotations } from '../../api/names.ts';
import type { Peering } from '../../api/peering.ts';
import { digest } from '../../common/digest.ts';
import type { KubeObject } from '../../kube/objects.ts';

export const ownerLabelOf = ({ metadata }: Peering): Record<string, string> => ({
  [peeringMarks.peering]: digest(metadata.name),
});

export const isCreatedBy = ({ metadata }: Peering, object: KubeObject | undefined): boolean =>
  labelOf(object, peeringMarks.peering) === digest(metadata.name);

/** Tells the consumer which of its keys to use. */
export const keyTypeAnnotationOf = ({
  spec: { keyType },
}: Peering): Record<string, string> | undefined => keyType && { [peeringMarks.keyType]: keyType };

/** Passes "slipway retry" on from the Peering to the objects that it created. */
export function retryAnnotationOf(peering: Peering): Record<string, string> | undefined {
  const value = annotationOf(peering, annotations.retry);
  return value === undefined ? undefined : { [annotations.retry]: value };
}
