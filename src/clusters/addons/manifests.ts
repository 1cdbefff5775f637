// Turns the documents of an add-on into the objects to apply.
import type { AccountAddon } from '../../api/addon.ts';
import type { CloudAccount } from '../../api/cloud-account.ts';
import { renderObjects } from '../../delivery/content/render.ts';
import { fillVariables, type LookUp } from '../../delivery/content/variables.ts';
import { isTest } from '../../delivery/sources/helm/helm-release.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';

export const describeAddon = ({ metadata }: CloudAccount, { name }: AccountAddon): string =>
  `add-on ${name} of CloudAccount ${metadata.name}`;

/** The name and the namespace of objects that have none. */
export const defaultKeyOf = ({ name, targetNamespace }: AccountAddon): Required<ObjectKey> => ({
  name,
  namespace: targetNamespace ?? 'default',
});

/** For anything but a chart. The output of `helm template` has the chart's tests, and some come with wide rights. */
export const renderDocuments = (
  addon: AccountAddon,
  documents: readonly unknown[],
  lookUp: LookUp,
): Manifest[] =>
  renderObjects(
    { kind: 'List', items: fillVariables(documents, lookUp) },
    defaultKeyOf(addon),
    'its YAML',
  ).filter((object) => !isTest(object));
