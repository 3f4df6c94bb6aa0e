import type { Store } from "./types.js";

export function stepper(el: HTMLElement, store: Store): unknown;
