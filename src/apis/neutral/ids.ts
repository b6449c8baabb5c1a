/** A tool call id that every API accepts. */
export const PORTABLE_ID = /^[\w-]{1,40}$/;

/** Twenty-four hex digits that nobody could guess. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
