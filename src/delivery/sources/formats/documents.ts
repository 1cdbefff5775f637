// Cuts YAML into its documents, so that they can be parsed one by one.

/** One YAML document, and where a person can find it. */
export interface DocumentText {
  text: string;
  source: string;
  /** The number of the text's first line in `source`. */
  line: number;
}

/** Drops a byte order mark. Windows PowerShell saves UTF-16, which kubectl reads too. */
export function decodeText(content: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[content.toString('hex', 0, 2)];
  return new TextDecoder(encoding).decode(content);
}

/** YAML forbids `---` at the start of a line anywhere but between documents, even within a quoted text. */
export function* splitDocuments(text: string, source: string): Generator<DocumentText> {
  let [start, line] = [0, 1];
  // Directives, such as `%YAML 1.1`, belong to the document that follows them.
  for (const { index } of text.matchAll(
    /(?=---)(?<=\n)(?<!(^|\n)%[A-Z][^\n]{0,200}\n)---(?![^ \t\r\n])/g,
  )) {
    const document = text.slice(start, index);
    yield { text: document, source, line };
    start = index;
    line += countLineBreaks(document);
  }
  yield { text: text.slice(start), source, line };
}

/** Whether YAML or JSON has more than so many of the marks after which a value begins. Those within texts count too. */
export function seemsToExceed(text: string, values: number): boolean {
  const mark = /[,[{]|[-?:]\s/g;
  for (let count = 0; count <= values; count++) if (!mark.test(text)) return false;
  return true;
}

function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
