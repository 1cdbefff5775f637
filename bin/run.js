// Runs a development command (the npm scripts) on the project's own Node and dependencies.
import { launch } from '../src/toolchain/launch.js';

const [command = 'node', ...args] = process.argv.slice(2);
await launch(command, args);
