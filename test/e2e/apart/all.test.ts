// One file, so that these take turns on one of the two workers and leave the other free.
import { describe } from 'vitest';

describe('a Peering', () => import('./peering.ts'));
describe('the four kinds on their own', () => import('./peering-by-hand.ts'));
describe('a Peering in trouble', () => import('./peering-trouble.ts'));
describe('renewal', () => import('./peering-renewal.ts'));
describe('other providers', () => import('./peering-providers.ts'));
describe('crashes', () => import('./crashes.ts'));
describe('builds', () => import('./builds.ts'));
describe('the chart', () => import('./chart.ts'));
describe('the manual', () => import('./manual.ts'));
