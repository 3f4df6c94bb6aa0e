import type { Store } from "./types.js";

export function stage(el: HTMLElement, store: Store): Record<"screen" | "panes", HTMLElement>;
