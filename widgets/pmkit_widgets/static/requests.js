// Calls a widget's methods in the kernel. requests.py is the other end.

export function asker(model) {
  const waiting = new Map();
  const sender = Math.random(); // Every view and browser tab hears every reply.
  let count = 0;
  model.on("msg:custom", ({ id, answer, error, progress }) => {
    if (progress) return ask.onprogress?.(progress);
    const settle = waiting.get(id);
    waiting.delete(id);
    if (error) settle?.reject(new Error(error));
    else settle?.resolve(answer);
  });
  const ask = (name, ...args) =>
    new Promise((resolve, reject) => {
      const id = `${sender}/${count++}`;
      waiting.set(id, { resolve, reject });
      model.send({ id, ask: name, args }, {});
    });
  return ask;
}
