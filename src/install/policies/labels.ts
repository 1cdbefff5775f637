/** A CEL expression for the value of a label, which is empty if the object lacks it. */
export const labelOf = (object: string, key: string): string =>
  `${object}.metadata.?labels[?'${key}'].orValue('')`;
