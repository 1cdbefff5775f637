import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPinned } from '../../../../src/clusters/backups/requests.ts';
import { expiredSnapshots } from '../../../../src/clusters/backups/retention.ts';
import { holdsFor } from '../../../support/properties.ts';

const CAUSES = { s: 'Schedule', r: 'Request', u: 'Upgrade', x: 'Schedule' };

/** One letter for each snapshot, newest first: its cause, or `x` if it is damaged. Ids count down from 99. */
function listingOf(letters) {
  const all = letters
    .split('')
    .map((letter, index) => ({ id: String(99 - index), cause: CAUSES[letter], letter }));
  return {
    good: all.filter(({ letter }) => letter !== 'x'),
    damaged: all.filter(({ letter }) => letter === 'x'),
  };
}

test.for([
  ['the oldest go', 'ssus', 2, ['97', '96']],
  ['damaged snapshots take no place of a good one', 'sxxs', 2, []],
  ['a damaged snapshot goes when a good one of its age would', 'ssx', 2, ['97']],
  ['and not before', 'sx', 2, []],
  ['requests push out no more than half of the history', 'rrrrsss', 4, ['93', '97', '96']],
  ['nor do the retries of an upgrade', 'uuuusss', 4, ['93', '97', '96']],
  ['requests fill the places that nothing else needs', 'rrrrr', 4, ['95']],
])('%s', ([, letters, count, expired]) => {
  expect(expiredSnapshots(listingOf(letters), { count, verified: '99' })).toEqual(expired);
});

test('whatever the bucket holds, the verified snapshot stays, with as many good ones as were asked for', () => {
  const letters = fc.stringMatching(/^[srux]{0,40}$/, { size: 'medium' });
  return holdsFor(letters, fc.integer({ min: 1, max: 12 }), fc.nat(15), (history, count, index) => {
    const listing = listingOf(history);
    // It need not be the newest, since clocks differ, nor even be listed.
    const verified = String(99 - index);
    const expired = expiredSnapshots(listing, { count, verified });
    const kept = listing.good.map(({ id }) => id).filter((id) => !expired.includes(id));
    if (listing.good.some(({ id }) => id === verified)) {
      expect(kept).toContain(verified);
      expect(kept).toHaveLength(Math.min(count, listing.good.length));
    } else {
      expect(expired).toEqual([]);
    }
  });
});

test.for([
  ['the annotation', { metadata: { annotations: { 'slipway.dev/restore-snapshot': 'a/one' } } }],
  ['a request for the latest', { status: { restoreRequest: { snapshot: { id: 'a' } } } }],
  ['the last upgrade', { status: { snapshot: { place: 's3://bucket/slipway/a.db.gz.enc' } } }],
])('%s pins its own snapshot, and no other', ([, fields]) => {
  const cluster = { metadata: {}, ...fields };
  expect(['a', 'b'].filter((id) => isPinned(cluster, id))).toEqual(['a']);
});
