// The part of a Jupyter widget's model that the explorer's modules use.

/** @typedef {import("./types.js").State} State */

export class Model {
  comm_live = true;
  model_id = "playground";
  /** @type {import("./types.js").Store | undefined} The explorer's view creates it. */
  pmkitStore;
  /** @type {Map<string, ((content: unknown) => void)[]>} */
  #listeners = new Map();
  /** @type {State} */
  #unsent = {};
  #state;
  #post;

  /**
   * @param {State} state
   * @param {(message: {type: string, state?: State, content?: unknown}) => void} post
   * @param {Model} [workbench] For a view's model.
   */
  constructor(state, post, workbench) {
    this.#state = { ...state };
    this.#post = post;
    this.widget_manager = { get_model: async () => workbench };
  }

  /** @param {string} name */
  get(name) {
    return this.#state[name];
  }

  /** @param {State} values */
  set(values) {
    Object.assign(this.#unsent, values);
    Object.assign(this.#state, values);
  }

  save_changes() {
    if (Object.keys(this.#unsent).length) this.#post({ type: "update", state: this.#unsent });
    this.#unsent = {};
  }

  /** @param {unknown} content */
  send(content) {
    this.#post({ type: "request", content });
  }

  /**
   * @param {string} name
   * @param {(content: unknown) => void} listener
   */
  on(name, listener) {
    this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), listener]);
  }

  /**
   * @param {string} name
   * @param {unknown} [content]
   */
  emit(name, content) {
    for (const listener of this.#listeners.get(name) ?? []) listener(content);
  }

  /** @param {State} changes From Python. */
  receiveState(changes) {
    Object.assign(this.#state, changes);
    for (const name of Object.keys(changes)) this.emit(`change:${name}`);
    this.emit("change");
  }
}
