import { z } from 'zod';
import { fromBase64 } from '../../kube/builtin.ts';
import { parseDocuments } from '../../kube/yaml.ts';

const cloudConfig = z.object({
  write_files: z.array(
    z.object({ path: z.string(), content: z.string(), encoding: z.literal('b64').optional() }),
  ),
  runcmd: z.array(z.array(z.string())),
});

/** kubeadm's v1beta4 has a list of arguments, and earlier versions have a map. */
export const extraArgsSchema = z.union([
  z
    .array(z.object({ name: z.string(), value: z.string() }))
    .transform((list) => Object.fromEntries(list.map(({ name, value }) => [name, value]))),
  z.record(z.string(), z.string()),
]);
const taint = z.object({ key: z.string(), value: z.string().optional(), effect: z.string() });
const nodeRegistration = z.object({
  name: z.string(),
  kubeletExtraArgs: extraArgsSchema,
  taints: z.array(taint).optional(),
});

const init = z
  .tuple([
    z.object({ kind: z.literal('InitConfiguration'), nodeRegistration }),
    z.looseObject({
      kind: z.literal('ClusterConfiguration'),
      kubernetesVersion: z.string(),
      controlPlaneEndpoint: z.string(),
      networking: z.looseObject({ serviceSubnet: z.string() }),
    }),
  ])
  .rest(z.unknown())
  .transform(([node, cluster]) => ({ ...cluster, ...node, clusterConfiguration: cluster }));

const join = z
  .tuple([
    z.object({
      kind: z.literal('JoinConfiguration'),
      nodeRegistration,
      controlPlane: z.object({}).optional(),
      discovery: z.object({
        bootstrapToken: z.object({
          apiServerEndpoint: z.string(),
          token: z.string(),
          caCertHashes: z.array(z.string()),
        }),
      }),
    }),
  ])
  .transform(([configuration]) => configuration);

export type Init = z.output<typeof init>;
export type Join = z.output<typeof join>;
export type Files = ReadonlyMap<string, string>;

/** From texts of the form `key=value`. */
export const pairsIn = (texts: readonly string[]): Record<string, string> =>
  Object.fromEntries(
    texts.map((text) => [text.slice(0, text.indexOf('=')), text.slice(text.indexOf('=') + 1)]),
  );

export function fileAt(files: Files, path: string | undefined): string {
  const text = path === undefined ? undefined : files.get(path);
  if (text === undefined) throw new Error(`the cloud-config does not write the file ${path}`);
  return text;
}

/** The files that cloud-init would write, and the last command that it would run. */
export function readCloudConfig(text: string): { files: Files; command: string[] } {
  if (!text.startsWith('#cloud-config\n')) throw new Error('the user data is not a cloud-config');
  const { write_files: files, runcmd } = cloudConfig.parse(
    parseDocuments(text, 'the user data')[0],
  );
  return {
    files: new Map(
      files.map(({ path, content, encoding }) => [path, encoding ? fromBase64(content) : content]),
    ),
    command: runcmd.at(-1) ?? [],
  };
}

/** Reads from the boot script the configuration that kubeadm would get, and the annotations that the script puts on the Node. */
export function readBootData(text: string): {
  files: Files;
  kubeadm: Init | Join;
  annotations: Record<string, string>;
} {
  const { files, command } = readCloudConfig(text);
  const script = fileAt(files, command.at(-1));
  const [, verb, path] = /^kubeadm (init|join) --config (\S+)/m.exec(script) ?? [];
  if (!path) throw new Error('the boot script does not run kubeadm');
  const kubeadm = (verb === 'init' ? init : join).parse(parseDocuments(fileAt(files, path), path));
  const [, node, pairs = ''] = / annotate .*node (\S+) (.+); do /.exec(script) ?? [];
  const annotations = pairsIn(pairs.replaceAll("'", '').split(' '));
  return {
    files,
    kubeadm,
    annotations: node === kubeadm.nodeRegistration.name ? annotations : {},
  };
}
