import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

export const viaFetch = (fetch, url) => async (call, signal) => {
  const response = await fetch(url + call.path, { method: "POST", headers: call.headers, body: call.body, signal });
  return { status: response.status, id: response.headers.get("x-stormjib-call-id"), body: response.body };
};

export const viaSocket = (agent, url) => (call, signal) =>
  new Promise((resolve, reject) => {
    const outgoing = request(url + call.path, { method: "POST", headers: call.headers, agent }, (response) =>
      resolve({ status: response.statusCode, id: response.headers["x-stormjib-call-id"], body: response }),
    );
    signal.addEventListener("abort", () => outgoing.destroy(signal.reason));
    outgoing.on("error", reject).end(call.body);
  });

/** Makes a call as its plan says, and gives all that its caller saw. */
export async function makeCall(send, call) {
  if (call.startsAfterMs) await sleep(call.startsAfterMs);
  const abort = new AbortController();
  const timer = call.abortAfterMs === undefined ? undefined : setTimeout(() => abort.abort(), call.abortAfterMs);
  const heard = { status: undefined, id: undefined, error: undefined, left: false };
  const chunks = [];
  try {
    const { body, ...head } = await send(call, abort.signal);
    Object.assign(heard, head);
    for await (const chunk of body) {
      heard.left = chunks.push(chunk) === call.leaveAfterChunks;
      if (heard.left) break;
      if (call.readPauseMs) await sleep(call.readPauseMs);
    }
  } catch (error) {
    heard.error = error;
  }
  clearTimeout(timer);
  return { ...heard, left: heard.left || abort.signal.aborted, body: Buffer.concat(chunks).toString() };
}
