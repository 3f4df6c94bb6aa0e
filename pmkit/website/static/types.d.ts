// What pmkit/website/playground.py puts into the page, and pmkit_widgets/playground.py sends.

export type State = Record<string, unknown>;
export type ModelName = "workbench" | "dashboard";

export interface Request {
  id: string;
  ask: string;
  args: unknown[];
}

/** The open pipeline. `data` is empty if it does not fit in a link. */
export interface Work {
  data: string;
  record: string;
  isNewSource?: boolean;
}

/** The parameters of a URL's fragment. */
export interface Address {
  step?: number;
  selected?: string;
  tab?: string;
  /** A bundled name, or the name of one of the site's own sources. */
  open?: string;
  data?: string;
  /** The key of a record in this browser's storage, instead of `data`. */
  local?: string;
}

export interface Message {
  model?: ModelName;
  content?: unknown;
  state?: State;
  work?: Work;
  opened?: { error?: string };
  /** These two come from worker.js. */
  phase?: "loaded" | "ready" | "idle";
  failure?: string;
}

export interface PageData {
  /** The `_esm` of the explorer's view. */
  script: string;
  /** Python modules that run before pmkit is imported, by file name. */
  preludes: Record<string, string>;
  library: Record<string, { description: string; url: string }>;
  state: State;
  work: Work;
  /** Answers that need no Python, by the JSON of the model, the method and the arguments. */
  answers: Record<string, unknown>;
  maxLinkLength: number;
}

export interface Store {
  now: { step: number; selected: string; title: string };
  watch(callback: () => void): void;
  get(name: "step"): number;
  indexOf(step: number): number;
  getSpan(index: number): unknown;
  set(name: "selected", value: string): void;
  go(step: number): void;
}
