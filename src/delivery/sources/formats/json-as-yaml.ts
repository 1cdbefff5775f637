/** JSON is YAML, except that YAML refuses some characters, and takes others for line breaks. */
export function asYamlDocument(value: unknown): string {
  const json = JSON.stringify(value).replaceAll(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `---\n${json}\n`;
}
