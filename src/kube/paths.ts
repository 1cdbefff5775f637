// The URL paths of the Kubernetes API.
import { ApiError } from './errors.ts';
import type { ObjectKey, Resource } from './objects.ts';

export const groupPath = (apiVersion: string): string =>
  toPath([apiVersion.includes('/') ? 'apis' : 'api', ...apiVersion.split('/')]);

export function pathOf(
  resource: Resource,
  { namespace, name }: Partial<ObjectKey>,
  subresource?: string,
): string {
  const scope = resource.namespaced && namespace ? ['namespaces', namespace] : [];
  const rest = [name, subresource].filter((segment) => segment !== undefined);
  return groupPath(resource.apiVersion) + toPath([...scope, resource.plural, ...rest]);
}

/** A name that changed the shape of the path would address some other object, or all of them. */
export function toPath(segments: string[]): string {
  const unsafe = segments.find((segment) => /^\.{0,2}$|[/%]/.test(segment));
  if (unsafe !== undefined) {
    throw new ApiError(400, { message: `${JSON.stringify(unsafe)} is not a valid name` });
  }
  return segments.map((segment) => `/${encodeURIComponent(segment)}`).join('');
}
