/** Callers choose names, and so their length. What is cut is copied, since a slice would keep the whole alive. */
export function clip(text: string, longest = 200): string {
  return text.length <= longest ? text : `${Buffer.from(text.slice(0, longest - 1)).toString()}…`;
}
