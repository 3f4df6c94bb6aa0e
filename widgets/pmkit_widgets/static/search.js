// Matches a query against the search terms that scenes/search.py lists for each pass.

/**
 * Lower is better: 0 for a whole name, 1 for an alias, 2 for a prefix, 3 if each word of `query`
 * occurs in some term, and Infinity for no match.
 * @param {string} query
 * @param {string} terms Space-separated: the names, then `|`, then the aliases.
 */
export function rankMatch(query, terms) {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  if (!words) return terms.includes(query.trim()) ? 3 : Infinity;
  if (!words.every((word) => terms.includes(word))) return Infinity;
  const [joined, list] = [words.join(""), terms.split(" ")];
  if (list.includes(joined)) return list.indexOf(joined) < list.indexOf("|") ? 0 : 1;
  return list.some((term) => term.startsWith(joined)) ? 2 : 3;
}

/**
 * @param {string} query
 * @param {import("./types.js").Scene} scene
 * @param {string} key
 */
export const matchesKey = (query, scene, key) =>
  !query || rankMatch(query, scene.terms[key] ?? "") < Infinity;

/**
 * The `items` that match `query`, best first, each with its rank.
 * @template Item
 * @param {string} query
 * @param {Item[]} items
 * @param {(item: Item) => string} getTerms
 */
export const findMatches = (query, items, getTerms) =>
  items
    .map((item) => ({ item, rank: rankMatch(query, getTerms(item)) }))
    .filter(({ rank }) => rank < Infinity)
    .sort((a, b) => a.rank - b.rank);
