import { parseAllDocuments, stringify, type Tags } from 'yaml';
import { Stalled } from '../common/failures.ts';

/** kubectl reads YAML 1.1 (`0644` is octal, `yes` is true), but leaves dates and `12:30` as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter(
    (tag) => typeof tag === 'string' || !(tag.format === 'TIME' || tag.tag.endsWith(':timestamp')),
  );

/** The documents of a YAML or JSON text, less the empty ones. `source` names it in errors. */
export function parseDocuments(text: string, source: string): unknown[] {
  const options = { version: '1.1', customTags: withoutTimes, logLevel: 'error' } as const;
  // YAML counts a lone CR as a line break, and the parser does not.
  return parseAllDocuments(text.replaceAll(/\r(?!\n)/g, '\n'), options).flatMap(
    (document): unknown[] => {
      const [error] = document.errors;
      if (error) {
        // The parser's own message quotes the line, which may hold a key or a token.
        const cause = error.code.toLowerCase().replaceAll('_', ' ');
        const line = error.linePos?.[0].line ?? 1;
        throw new Stalled(
          'InvalidYAML',
          `${source} is not valid YAML (${cause}); correct line ${line}`,
        );
      }
      try {
        const value: unknown = document.toJS();
        return value === null ? [] : [value];
      } catch {
        throw new Stalled(
          'InvalidYAML',
          `${source} has an alias that is undefined or expands too far; write the value out`,
        );
      }
    },
  );
}

export const toYaml = (...documents: unknown[]): string =>
  documents
    .map((document) =>
      stringify(document, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 }),
    )
    .join('---\n');
