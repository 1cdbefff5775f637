import { z } from 'zod';

/** As in kubectl, a field of a kubeconfig that is null or empty counts as absent. */
export const optionalText = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
