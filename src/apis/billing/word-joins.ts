/** For each of a to z, the letters that commonly follow it in English. */
const FOLLOWERS = (
  "bcdgilmnprstvy aeloruy aehiklortu aeiosu acdefilmnprstvxy aeiortu aehior aeiot acdefglmnorstv u ei adeilosuy " +
  "aeiopu acdegiost cdflmnoprstuvw aelopru u aeimostuy aehiopstu aehiorstuy celmnprst aei aehio pt eos e"
).split(" ");
/** A run of small letters with any space before it, or else a long unbroken run such as base64, which saves nothing. */
const WORD = /[\w+/\\=-]{40}[\w+/\\=-]*|( ?)([a-z]{1,20})(?![a-z\d])/g;
/** Some common pairs still fall between two tokens. */
const SAVED_BY_A_JOIN = 0.85;

/**
 * How far below a token for each byte a text is sure to stay. Only what reads like words counts: numbers, encoded
 * data, sequences of letters and other scripts may all come to a token a byte.
 */
export function tokensSavedByWords(source: string): number {
  let joins = 0;
  for (const [, space, word = ""] of source.matchAll(WORD)) {
    if (space) joins++;
    for (let at = 1; at < word.length; at++)
      if (FOLLOWERS[word.charCodeAt(at - 1) - 97]?.includes(word.charAt(at))) joins++;
  }
  return Math.floor(SAVED_BY_A_JOIN * joins);
}
