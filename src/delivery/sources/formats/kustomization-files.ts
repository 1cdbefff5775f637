// Follows every reference of a kustomization before kustomize does. kustomize has no switch against URLs, and
// takes a base from anywhere on the disk, so this walk is what keeps it within the source.
import { posix } from 'node:path';
import type { Schema } from 'js-yaml';
import { Stalled } from '../../../common/failures.ts';
import {
  checkSize,
  MAKE_SMALLER,
  measure,
  overLimit,
  plus,
  type JsonSize,
} from '../../../common/json-size.ts';
import { asRecord, isRecord, type JsonObject } from '../../../common/json.ts';
import { truncate } from '../../../common/text.ts';
import { PLUGIN_SCHEMA } from '../../../kube/yaml-schema.ts';
import { parseAsKubectl } from '../../../kube/yaml.ts';
import { KUSTOMIZATION_FILES, type SourceFiles, type SourceTree } from '../source-files.ts';
import { asYamlDocument } from './json-as-yaml.ts';
import { decodeText, seemsToExceed } from './documents.ts';

/** The files that the kustomization in `tree.path` can reach. Throws Stalled if it names anything else. */
export const filesOfKustomization = (tree: SourceTree): SourceFiles => new Walk(tree).reached;

/**
 * The same files, for kustomize. Those that hold references are written anew from what was checked, so that
 * a difference between two YAML parsers cannot hide one.
 */
export function checkedFilesOfKustomization(tree: SourceTree): SourceFiles {
  const { reached, rewritten } = new Walk(tree);
  return new Map([...reached, ...rewritten]);
}

/** For all kustomizations and plugin settings together, which are read in one turn of the event loop. */
const SETTINGS_LIMIT: JsonSize = { values: 100_000, characters: 2 * 1024 * 1024 };

const REMOTE = /^([a-z][\w+.-]*:\/|https?:|git::|[\w.-]+@[\w.-]+:|github\.com[/:])/i;
const BUILT_IN_PLUGIN = /^(\w+Transformer|(ConfigMap|Secret|IAMPolicy)Generator)$/;
/** Any other field could change a plugin's settings after they have been checked. */
const FIELDS_OF_PLUGIN_FOLDER = ['apiversion', 'kind', 'metadata', 'resources', 'bases'];

/** Go matches the names of fields without regard to case, in all of Unicode. */
const folded = (key: string): string => key.toUpperCase().toLowerCase();

/** The values of these fields in any of the objects, with lists flattened. */
const valuesOf = (objects: unknown[], ...fields: string[]): unknown[] =>
  objects
    .flatMap((object) => Object.entries(asRecord(object)))
    .flatMap(([key, value]) => (fields.includes(folded(key)) ? value : []));

const textsOf = (objects: unknown[], ...fields: string[]): string[] =>
  valuesOf(objects, ...fields).flatMap((value) =>
    value === null || value === '' || typeof value === 'object' ? [] : [String(value as string)],
  );

/** A patch is either a path or the patch itself. */
const isInline = (entry: string): boolean => !REMOTE.test(entry) && /:[\s"]|":/.test(entry);

/** The files that a generator of ConfigMaps or Secrets reads. An entry of `files` may begin with `key=`. */
const inputsOfGenerators = (generators: unknown[]): string[] => [
  ...textsOf(generators, 'files').map((entry) => entry.slice(entry.indexOf('=') + 1)),
  ...textsOf(generators, 'envs', 'env'),
];

/** Where a reference is written, and the folder from which it counts. */
interface Origin {
  file: string;
  folder: string;
}

class Walk {
  readonly reached = new Map<string, Buffer>();
  readonly rewritten = new Map<string, Buffer>();
  readonly #files: SourceFiles;
  /**
   * Each folder to read. One that holds plugins' settings comes with the folder of the kustomization that uses
   * them, from which their paths count.
   */
  readonly #folders = new Map<string, { folder: string; user?: string }>();
  #size = { values: 0, characters: 0 };

  constructor({ files, path }: SourceTree) {
    this.#files = files;
    this.#queue(path || '.');
    for (const { folder, user } of this.#folders.values()) {
      for (const file of this.#kustomizationsIn(folder)) {
        // kustomize reads only the first document.
        const kustomization = asRecord(this.#parse(this.#read(file), file)[0]);
        if (user === undefined) this.#followKustomization(kustomization, { file, folder });
        else this.#followPluginFolder(kustomization, { file, folder }, user);
        this.rewritten.set(file, Buffer.from(asYamlDocument(kustomization)));
      }
    }
  }

  #followKustomization(kustomization: JsonObject, origin: Origin): void {
    const own = [kustomization];
    if (valuesOf(own, 'helmcharts', 'helmchartinflationgenerator').some(isRecord)) {
      throw refusal(origin, 'uses helmCharts; deliver the chart as a source of its own');
    }
    for (const entry of textsOf(own, 'resources', 'bases', 'components')) {
      const path = this.#resolve(entry, origin);
      if (this.#files.has(path)) this.#keep(path);
      else this.#queue(path);
    }
    this.#keepAll(origin, [
      ...textsOf(own, 'crds', 'configurations'),
      ...textsOf(own, 'patchesstrategicmerge').filter((entry) => !isInline(entry)),
      ...textsOf(valuesOf(own, 'patches', 'patchesjson6902', 'replacements', 'openapi'), 'path'),
      ...inputsOfGenerators(valuesOf(own, 'configmapgenerator', 'secretgenerator')),
    ]);
    for (const [key, entries] of Object.entries(kustomization)) {
      if (!['generators', 'transformers', 'validators'].includes(folded(key))) continue;
      // kustomize refuses whatever is not a list of texts.
      if (!Array.isArray(entries)) continue;
      kustomization[key] = entries.map((entry: unknown) => {
        if (typeof entry !== 'string') return entry;
        // Whatever has no colon cannot be taken for settings.
        if (entry.includes(':') && !REMOTE.test(entry)) return this.#checkPlugins(entry, origin);
        this.#followPlugins(entry, origin, origin.folder);
        return entry;
      });
    }
  }

  #followPluginFolder(kustomization: JsonObject, origin: Origin, user: string): void {
    const other = Object.keys(kustomization).find(
      (key) => !FIELDS_OF_PLUGIN_FOLDER.includes(folded(key)),
    );
    if (other !== undefined) {
      throw refusal(
        origin,
        `lists generators or transformers, so it may have only resources; remove ${quoted(other)}`,
      );
    }
    for (const entry of textsOf([kustomization], 'resources', 'bases')) {
      this.#followPlugins(entry, origin, user);
    }
  }

  #followPlugins(entry: string, origin: Origin, user: string): void {
    const file = this.#resolve(entry, origin);
    if (!this.#files.has(file)) return this.#queue(file, user);
    const checked = this.#checkPlugins(this.#read(file), { file, folder: user });
    this.rewritten.set(file, Buffer.from(checked));
  }

  /** Returns the settings as they were understood. */
  #checkPlugins(text: string, origin: Origin): string {
    const plugins = this.#parse(text, origin.file, PLUGIN_SCHEMA);
    for (const plugin of plugins) {
      const { apiVersion, kind } = asRecord(plugin);
      if (apiVersion !== 'builtin' || typeof kind !== 'string' || !BUILT_IN_PLUGIN.test(kind)) {
        throw refusal(
          origin,
          "uses a plugin, a function or Helm; use only kustomize's built-in generators and transformers",
        );
      }
    }
    this.#keepAll(origin, [
      ...textsOf([...plugins, ...valuesOf(plugins, 'replacements')], 'path'),
      ...textsOf(plugins, 'paths').filter((entry) => !isInline(entry)),
      ...inputsOfGenerators(plugins),
    ]);
    return plugins.map(asYamlDocument).join('');
  }

  /** The path of a file, or of a folder with a kustomization. */
  #resolve(entry: string, origin: Origin): string {
    const names = `names ${quoted(entry.replace(/\/\/[^/]*@/, '//'))}`;
    if (REMOTE.test(entry)) {
      throw refusal(
        origin,
        `${names}, but rendering has no network; copy those files into the source`,
      );
    }
    const path = posix.join(origin.folder, entry).replace(/\/$/, '');
    // To look a path up takes as long as it is with its folder, however briefly it is written.
    this.#count({ values: 0, characters: origin.folder.length });
    if (entry.startsWith('/') || /^\.\.(\/|$)/.test(path)) {
      throw refusal(origin, `${names}, which is outside the source; copy those files into it`);
    }
    if (!this.#files.has(path) && this.#kustomizationsIn(path).length === 0) {
      throw refusal(
        origin,
        `${names}, which is neither a file of the source nor a folder with a kustomization; correct the path`,
      );
    }
    return path;
  }

  #kustomizationsIn(folder: string): string[] {
    const paths = KUSTOMIZATION_FILES.map((name) => posix.join(folder, name));
    return paths.filter((path) => this.#files.has(path));
  }

  #queue(folder: string, user?: string): void {
    this.#folders.set(JSON.stringify([folder, user]), { folder, user });
  }

  #keepAll(origin: Origin, entries: string[]): void {
    for (const entry of entries) this.#keep(this.#resolve(entry, origin));
  }

  #keep(path: string): void {
    const content = this.#files.get(path);
    if (content) this.reached.set(path, content);
  }

  #read(file: string): string {
    this.#keep(file);
    return decodeText(this.#files.get(file) ?? Buffer.alloc(0));
  }

  #parse(text: string, file: string, schema?: Schema): unknown[] {
    this.#count({ values: 0, characters: text.length });
    if (seemsToExceed(text, SETTINGS_LIMIT.values)) {
      throw overLimit(`${file} is over`, SETTINGS_LIMIT.values, 'values', MAKE_SMALLER);
    }
    const documents = parseAsKubectl(text, file, SETTINGS_LIMIT, 1, schema);
    const { values, characters } = measure(documents, SETTINGS_LIMIT, file);
    // Aliases can make the documents larger than their text.
    this.#count({ values, characters: Math.max(0, characters - text.length) });
    return documents.filter((document) => document !== null);
  }

  #count(size: JsonSize): void {
    this.#size = plus(this.#size, size);
    checkSize(this.#size, SETTINGS_LIMIT, "the text of the source's kustomizations", MAKE_SMALLER);
  }
}

const quoted = (text: string): string => JSON.stringify(truncate(text, 200));

const refusal = ({ file }: Origin, problem: string): Stalled =>
  new Stalled('RenderFailed', `${file} ${problem}`);
