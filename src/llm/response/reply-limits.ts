/** How much of one response is taken, counted after decompression. `docs/failures.md` states these. */

const MB = 1024 * 1024;

/** The most that is ever held in memory. The largest embedding batches come to about half of it. */
export const MOST_HELD_BYTES = 256 * MB;
/** A stream that only passes through. The longest answers, with log probabilities, come to a quarter of it. */
export const MOST_PASSED_BYTES = 1024 * MB;
/** A longer stream is not remembered for `continue`, since no model could take its text as a prompt. */
export const MOST_CONTINUED_BYTES = 64 * MB;
/** No real error comes near this. */
export const MOST_ERROR_BYTES = 16 * MB;
