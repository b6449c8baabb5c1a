/** Shortens a text that is kept for display. The result is a copy, since a slice would keep the whole alive. */
export function abridge(text: string, longest = 200): string {
  return text.length <= longest ? text : `${Buffer.from(text.slice(0, longest - 1)).toString()}…`;
}
