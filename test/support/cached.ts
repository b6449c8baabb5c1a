import { OFFICIAL } from "./clients.js";

/** Each API, streamed and not. */
export const WAYS = OFFICIAL.flatMap((client) =>
  [false, true].map((stream) => ({
    name: `${client.name}${stream ? ", streamed" : ""}`,
    client,
    stream,
    ask: (sdk, request?) => (stream ? sdk.streams.iterator : sdk.ask)(request),
  })),
);

export const marks = (records) => records.map(({ cache }) => cache);
export const reasons = (record) => record.attempts.map(({ reason }) => reason);
