import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../../src/install/generated.ts';
import { projectPath } from '../../support/programs.ts';

test('the committed CRDs, roles, policies and reference are current (npm run generate)', () => {
  for (const [path, text] of Object.entries(generatedFiles())) {
    expect(readFileSync(projectPath(path), 'utf8'), path).toBe(text);
  }
});
