import type { Store } from "./types.js";

export function panel<Answer>(
  el: HTMLElement,
  store: Store,
  request: () => Promise<Answer>,
  draw: (answer: Answer) => void,
  dependsOn?: string[],
): () => Promise<void>;
