import { Agent } from "undici";

const agent = new Agent();

/** The floor: the least that a `fetch` on undici's `dispatch` can do and still give an SDK a real `Response`. */
export function dispatchFetch(url, { method, headers, body }) {
  const { origin, pathname, search } = new URL(url);
  const request = { origin, path: pathname + search, method, headers: Object.fromEntries(headers), body };

  return new Promise((resolve, reject) => {
    let sink;
    agent.dispatch(request, {
      onRequestStart() {},
      onResponseStart(_controller, status, headers) {
        const stream = new ReadableStream({
          start(controller) {
            sink = controller;
          },
        });
        resolve(new Response(stream, { status, headers }));
      },
      onResponseData: (_controller, chunk) => sink.enqueue(chunk),
      onResponseEnd: () => sink.close(),
      onResponseError: (_controller, error) => (sink ? sink.error(error) : reject(error)),
    });
  });
}
