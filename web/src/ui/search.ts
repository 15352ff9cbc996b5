/** The items that hold every word of the query, those whose name matches best first. */
export function search<T>(items: T[], query: string, textOf: (item: T) => [name: string, more: string]) {
  const phrase = query.trim().toLowerCase();
  if (!phrase) return items;
  const words = phrase.split(/\s+/);
  const rank = (item: T) => {
    const [name = "", more = ""] = textOf(item).map((text) => text.toLowerCase());
    const tests = [
      name === phrase,
      name.startsWith(phrase),
      words.every((word) => name.includes(word)),
      words.every((word) => name.includes(word) || more.includes(word)),
    ];
    return tests.indexOf(true);
  };
  return items
    .map((item) => ({ item, rank: rank(item) }))
    .filter((each) => each.rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map((each) => each.item);
}
