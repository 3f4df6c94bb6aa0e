import type { Store } from "./types.js";

export function legend(el: HTMLElement, store: Store): unknown;
