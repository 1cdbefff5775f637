// Who is behind an entry of managedFields. Any manager that is not named here is taken for a controller.
import { asText, type JsonObject } from '../../common/json.ts';

/** The managers that write whole manifests. */
const DELIVERY_TOOLS = new Set([
  // Plain `kubectl` is a server-side apply, or any command before Kubernetes 1.19.
  'kubectl',
  'kubectl-client-side-apply',
  'kubectl-last-applied',
  'kubectl-create',
  'kubectl-replace',
  'kubectl-run',
  'kubectl-expose',
  'helm',
  'helm.exe',
  'helm-controller',
  'kustomize-controller',
  'argocd-controller',
  'argocd-application-controller',
]);

/** The server gives this manager all that an object without managedFields held, whoever wrote it. */
const UNKNOWN_WRITERS = 'before-first-apply';

export const isDeliveryTool = ({ manager, subresource }: JsonObject): boolean =>
  !subresource && DELIVERY_TOOLS.has(asText(manager));

/** A command that changes single fields, such as `kubectl edit` or `kubectl set env`. */
export const isPerson = (entry: JsonObject): boolean =>
  !entry.subresource &&
  !isDeliveryTool(entry) &&
  (asText(entry.manager).startsWith('kubectl') || entry.manager === UNKNOWN_WRITERS);
