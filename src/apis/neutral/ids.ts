/** A tool call id that every API accepts. */
export const PORTABLE_ID = /^[\w-]{1,40}$/;

/** Twenty-four hex digits that nobody could guess. */
export function randomId(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-24);
}
