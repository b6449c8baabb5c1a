/** A request's prompt in the order that providers cache it, without the marks, which move as it grows. */
export function promptText({ tools, system, instructions, systemInstruction, messages, input, contents }) {
  const parts = [tools, system ?? instructions ?? systemInstruction, ...(messages ?? input ?? contents)];
  return parts
    .map((part) => JSON.stringify(part, (key, value) => (key === "cache_control" ? undefined : value)))
    .join("");
}

/** The share of one prompt that the next one begins with. */
export function sharedStart(prompt, next) {
  let length = 0;
  while (length < prompt.length && prompt[length] === next[length]) length++;
  return length / prompt.length;
}
