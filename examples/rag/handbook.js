const PAGES = [
  "Set the storm jib when the wind is over 35 knots. Hoist it on the inner forestay.",
  "Take in the first reef at 18 knots of wind, and the second reef at 25.",
  "To heave to, tack without releasing the jib sheet, then lash the tiller to leeward.",
  "Anchor with a scope of five times the depth, or seven times in a storm.",
];

const wordsOf = (text) => new Set(text.toLowerCase().match(/[a-z]{3,}/g));

/** Takes the place of a vector database. A page's score is the share of the question's words that it holds. */
export async function searchHandbook(question) {
  const asked = [...wordsOf(question)];
  return PAGES.map((text) => ({ text, score: asked.filter((word) => wordsOf(text).has(word)).length / asked.length }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3);
}
