import { expect, test } from 'vitest';
import { checkBootable } from '../../../activities/providers/aws/images.ts';
import { catchProblem } from '../../../src/common/failures.ts';

test.for([
  ['20.04', undefined],
  ['22.04', 'ImageUnusable'],
  ['24.04', 'ImageUnusable'],
])('Ubuntu %s from image-builder v0.1.45 gives the reason %s', ([version, reason]) => {
  const Tags = [
    { Key: 'distribution', Value: 'Ubuntu' },
    { Key: 'distribution_version', Value: version },
    { Key: 'image_builder_version', Value: 'v0.1.45' },
  ];
  const aws = { account: { metadata: { name: 'main' } }, cluster: {} };
  expect(catchProblem(() => checkBootable(aws, { ImageId: 'ami-1', Tags }))?.reason).toBe(reason);
});
