/** A tool call id that every API accepts. */
export const PORTABLE_ID = /^[\w-]{1,40}$/;

/** 24 cryptographically random hex digits. */
export function randomId(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-24);
}
