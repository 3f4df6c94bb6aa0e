// The URL's fragment. docs/site.md describes its parameters.

/** @typedef {import("./types.js").Address} Address */

const ADDRESS_VERSION = "1";

/**
 * The source comes last, where its checksum also reveals a link that was truncated.
 * @param {Address} address
 */
export function formatAddress({ step, selected, tab, data, local }) {
  const parameters = Object.entries({ v: ADDRESS_VERSION, step, selected, tab, data, local });
  const present = parameters.filter(([, value]) => value || value === 0);
  return `#${new URLSearchParams(present.map(([name, value]) => [name, `${value}`]))}`;
}

/**
 * Throws an Error that says what is wrong with `fragment`.
 * @param {string} fragment
 * @param {number} maxLength Of the `data` parameter.
 * @returns {Address}
 */
export function parseAddress(fragment, maxLength) {
  const { v, step, selected, tab, open, data, local } = Object.fromEntries(
    new URLSearchParams(fragment.slice(1)),
  );
  if (/^\d+$/.test(v) && v !== ADDRESS_VERSION)
    throw new Error(`it has format version ${v}, and this site reads only ${ADDRESS_VERSION}`);
  if (data?.length > maxLength) {
    const [actual, limit] = [data.length, maxLength].map((count) => count.toLocaleString("en"));
    throw new Error(`it is too large: it has ${actual} characters, and the limit is ${limit}`);
  }
  const hasSource = open || (v === ADDRESS_VERSION && (data || local));
  if (!hasSource || !/^\d{1,15}$/.test(step ?? "0"))
    throw new Error("it is damaged or truncated; check that all of it was copied");
  return { step: step ? Number(step) : undefined, selected, tab, open, data, local };
}
