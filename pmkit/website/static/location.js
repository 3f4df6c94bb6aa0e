// Keeps what is open in the URL, and in the browser's storage.
import { formatAddress } from "./address.js";
import { createRecordKey, writeRecord } from "./records.js";
import { showAlert } from "./status.js";

/** @typedef {import("./types.js").Work} Work */

const URL_DELAY_MS = 300; // Browsers refuse to rewrite the URL as fast as a key repeats.

export class LocationWriter {
  /** While this is not 0, the URL names what is being opened, and must not change. */
  openingCount = 0;
  #record = { key: "", isInherited: true };
  #unstoredCount = 0;
  #timer = 0;
  #getView;

  /**
   * @param {Work} work
   * @param {() => import("./types.js").Address} getView The step, the selection and the tab.
   */
  constructor(work, getView) {
    this.work = work;
    this.#getView = getView;
  }

  get fragment() {
    const source = this.work.data ? { data: this.work.data } : { local: this.#record.key };
    return formatAddress({ ...this.#getView(), ...source });
  }

  /** The fragment that the URL has, or is about to get. */
  get latestFragment() {
    return this.#timer && !this.openingCount ? this.fragment : location.hash;
  }

  get wouldLoseWork() {
    return this.#unstoredCount > 0 && !this.work.data;
  }

  /**
   * The record at `key` can be another tab's too, so the next change gets a new one.
   * @param {Work} work
   * @param {string} key
   */
  adoptWork(work, key) {
    this.work = work;
    this.#record = { key, isInherited: true };
  }

  /** @param {Work} work */
  async storeWork(work) {
    if (work.isNewSource) {
      if (this.#timer) this.#writeUrl();
      history.pushState(null, ""); // Back returns to the previous source, with its edits.
    }
    if (work.isNewSource || this.#record.isInherited)
      this.#record = { key: createRecordKey(), isInherited: false };
    this.work = work;
    this.#writeUrl();
    this.#unstoredCount++;
    try {
      await writeRecord(this.#record.key, work);
    } catch (error) {
      if (!work.data)
        return showAlert(`The browser cannot store this, so a reload would lose it (${error}).`);
    }
    this.#unstoredCount--;
  }

  scheduleUrl() {
    clearTimeout(this.#timer);
    this.#timer = this.openingCount ? 0 : setTimeout(() => this.#writeUrl(), URL_DELAY_MS);
  }

  #writeUrl() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (!this.openingCount) history.replaceState({ key: this.#record.key }, "", this.fragment);
  }
}
