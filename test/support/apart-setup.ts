import { inject } from 'vitest';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { startSandbox } from './sandboxes.ts';

// Not in a hook, since the stories read the sandbox's folder as they are imported.
const folder = new SandboxFolder(inject('sandbox'));
if (!folder.exists) await startSandbox(folder, { members: 2, clouds: ['aws'] });
