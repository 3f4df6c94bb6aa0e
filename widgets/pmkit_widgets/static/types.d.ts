// The data that scenes/ sends, and the store that the parts share.

export type SetName = "requires" | "transitive" | "preserves" | "uses";
export type FlagName = "preserves_all" | "preserves_cfg" | "changes";

/** An entry index, valid only for the entry list with this digest. */
export interface EntryReference {
  index: number;
  digest: string;
}

export interface Named {
  key: string;
  name: string;
}

export interface Declaration extends Named, Record<FlagName, boolean> {
  /** The target of an edit, or null for a pass that a manager creates. */
  which: string | EntryReference | null;
  analysis: boolean;
  /** One base-32 digit for each of `Scene.analyses`, with the bits of `Scene.bits`. */
  cells: string;
}

/** One row of the managers diagram. */
export interface Band extends Partial<Named> {
  id: string;
  entry?: number;
  declaration?: number;
}

export interface Scene {
  /** The diagnosis, if the source is or ends in a crash message. */
  crash: string | null;
  /** Whether a function has code. */
  code?: boolean;
  digest: string;
  entry_count: number;
  length: number;
  bands: Band[];
  analyses: (Named & { arcs: [SetName, number][] })[];
  inferred: boolean;
  column: Record<"pitch" | "height" | "gutter" | "width", number>;
  edges: Record<string, { segment: string; head: string; corner: [number, number] }>;
  declarations: Declaration[];
  bits: Record<SetName | "implied", number>;
  terms: Record<string, string>;
}

export interface StorageStatus {
  restored?: boolean;
  offers?: { id: string; title: string }[];
  warning?: string;
}

export type Connection = "connected" | "reconnecting" | "dead";

export interface State {
  scene: Scene;
  step: number;
  selected: string;
  /** The pass whose sets are shown instead of the current pass's. */
  inspected: { key: string; entry?: number } | null;
  connection: Connection;
  storage: StorageStatus;
  notice: { error?: string };
}

/** Calls a method of a widget in the kernel. */
export interface Ask {
  <Answer = unknown>(method: string, ...args: unknown[]): Promise<Answer>;
  onprogress?: (message: string) => void;
}

export interface Store {
  now: State;
  scene: Scene;
  ask: Ask;
  /** Resolves when all requested edits are shown. */
  pending: Promise<unknown>;
  /** Resolves when the connection next changes. */
  disconnection: PromiseWithResolvers<void>;
  watch(draw: (now: State, before: Partial<State>) => unknown): () => void;
  seek(direction: 1 | -1): Promise<boolean>;
  set(name: string, value: unknown): void;
  save(): void;
  inspect(key: string, entry?: number): void;
  /** Resolves to whether the kernel accepted the edit. */
  edit(name: string, ...args: unknown[]): Promise<boolean>;
}

export type Part = (el: HTMLElement, store: Store, ask: Ask) => void;
