#!/usr/bin/env node
import { fileURLToPath } from 'node:url';
import { isReady, launch } from '../src/toolchain/launch.js';

if (isReady()) await import('../src/cli/main.ts');
else await launch('node', [fileURLToPath(import.meta.url), ...process.argv.slice(2)]);
