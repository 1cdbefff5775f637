import type { JsonObject } from '../../../common/json.ts';
import type { SourceTree } from '../source-files.ts';

/** What a chart is rendered with. Plain YAML and kustomizations use none of it. */
export interface ChartInputs {
  releaseName: string;
  namespace: string;
  /** Files of values, weakest first, which Helm merges as it does those of `--values`. */
  values: JsonObject[];
  /** Such as `v1.34.3`. */
  kubeVersion: string;
  /** Such as `apps/v1` and `apps/v1/Deployment`. */
  apiVersions: string[];
  isUpgrade: boolean;
}

/** A source's files on disk, which can be rendered any number of times, also side by side. */
export class SourceFolder implements AsyncDisposable {
  static open(_tree: SourceTree): Promise<SourceFolder> {
    return Promise.reject(new Error('not written yet'));
  }

  /**
   * The objects in the order of the output, with a chart's CRDs, hooks and tests, and with Lists flattened.
   * Throws Stalled for whatever is wrong with the source or the values. Its message may quote a value.
   */
  render(_inputs: ChartInputs, _signal: AbortSignal): Promise<JsonObject[]> {
    return Promise.reject(new Error('not written yet'));
  }

  async [Symbol.asyncDispose](): Promise<void> {}
}
