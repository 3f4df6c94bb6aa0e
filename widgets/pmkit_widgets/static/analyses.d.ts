import type { Store } from "./types.js";

export function analyses(el: HTMLElement, store: Store): unknown;
