export function asker(model: object): (name: string, ...args: unknown[]) => Promise<unknown>;
