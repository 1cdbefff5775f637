/** Upper-case hexadecimal digits without separators, so that two thumbprints can be compared. */
export const normalizeThumbprint = (thumbprint: string): string =>
  thumbprint.replaceAll(/[:\s]/g, '').toUpperCase();
