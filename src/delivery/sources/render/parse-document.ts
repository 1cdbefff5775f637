import { measure, type JsonSize } from '../../../common/json-size.ts';
import { parseAsKubectl } from '../../../kube/yaml.ts';
import type { DocumentText } from '../formats/documents.ts';
import { RENDERED_LIMIT } from './limits.ts';

export interface ParsedDocument {
  values: unknown[];
  size: JsonSize;
}

export function parseDocument({ text, source, line }: DocumentText): ParsedDocument {
  // Files that were joined into one may each begin with a byte order mark.
  const values = parseAsKubectl(
    text.replace(/^(---\r?\n)?\uFEFF/, '$1'),
    source,
    RENDERED_LIMIT,
    line,
  );
  return { values, size: measure(values, RENDERED_LIMIT, source) };
}
