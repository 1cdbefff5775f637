// Code that a test calls directly gets helm, kustomize and git as the commands do.
import { useToolchain } from '../../src/delivery/sources/program-paths.ts';

useToolchain();
