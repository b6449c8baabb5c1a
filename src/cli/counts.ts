export const formatCount = (count: number) => count.toLocaleString("en-US");

/** `1 line`, `2,000 lines`. */
export const counted = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
