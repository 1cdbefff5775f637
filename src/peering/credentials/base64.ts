/** The bytes of a base64 field. A field that is absent has none. */
export const bytesOf = (base64: string | undefined): Buffer =>
  base64 === undefined ? Buffer.alloc(0) : Buffer.from(base64, 'base64');
