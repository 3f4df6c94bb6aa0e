export const opener: import("./types.js").Part;
