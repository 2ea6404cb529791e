const LONG_NAME = 24;
const SHORTEST_CUT = 6;

const wordsOf = (name: string): string[] => name.match(/[a-z]+|\d+(?:\.\d+)*|[^a-z\d]+/gi) ?? [];

/**
 * For places that are too narrow for long names: leaves out the words that all of them have, so that what tells them
 * apart stays in sight. The word before a value that differs stays too, since it says what that is.
 */
export function shortener(names: string[]): (name: string) => string {
  const long = [...new Set(names)].filter((name) => name.length > LONG_NAME);
  const uses = new Map<string, number>();
  for (const name of long) for (const word of new Set(wordsOf(name))) uses.set(word, (uses.get(word) ?? 0) + 1);
  const tells = (word = "") => /[a-z\d]/i.test(word) && (uses.get(word) ?? 0) < long.length;
  const shorten = (name: string) => {
    const words = wordsOf(name);
    let [short, shared] = ["", ""];
    for (const [index, word] of words.entries()) {
      const labels = /^[a-z]/i.test(word) && /^\d/.test(words[index + 1] ?? "") && tells(words[index + 1]);
      if (!tells(word) && !labels) {
        shared += word;
        continue;
      }
      short += (shared.length < SHORTEST_CUT ? shared : "…") + word;
      shared = "";
    }
    return short + (shared.length < SHORTEST_CUT ? shared : "…");
  };
  const shorts = new Map(long.map((name) => [name, shorten(name)]));
  // Names that have the same words in another order would become one.
  const stayApart = long.length > 1 && new Set(shorts.values()).size === long.length;
  return (name) => (stayApart && shorts.get(name)) || name;
}
