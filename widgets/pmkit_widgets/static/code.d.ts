import type { Store } from "./types.js";

export function code(el: HTMLElement, store: Store): unknown;
