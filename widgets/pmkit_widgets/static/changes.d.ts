export const changes: import("./types.js").Part;
