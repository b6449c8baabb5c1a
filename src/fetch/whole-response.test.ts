import { expect, test, vi } from "vitest";
import { wholeResponse } from "./whole-response.js";

const bytes = new TextEncoder().encode('\ufeff{"wind":"nørd"}');
const init = { status: 201, headers: { "content-type": "application/json" } };

const steps = {
  text: (response) => response.text(),
  json: (response) => response.json(),
  bytes: (response) => response.bytes(),
  arrayBuffer: async (response) => new Uint8Array(await response.arrayBuffer()),
  blob: (response) => response.blob().then(({ size, type }) => [size, type]),
  formData: (response) => response.formData(),
  lookAtBody: (response) => response.body.locked,
  lockBody: (response) => void response.body.getReader(),
  cancelBody: (response) => response.body.cancel(),
  rewrap: (response) => new Response(response.body, response).text(),
  clone: async (response) => [response.clone().status, await response.clone().text()],
};

async function story(response, names) {
  const told = [];
  for (const name of names) {
    const result = await (async () => steps[name](response))().catch((error) => error.name);
    told.push({ name, result, bodyUsed: response.bodyUsed });
  }
  return told;
}

test("behaves as Node's own Response does, whichever two things are done to it", async () => {
  const names = Object.keys(steps);
  for (const pair of names.flatMap((first) => names.map((second) => [first, second]))) {
    expect(await story(wholeResponse(bytes, init), pair)).toEqual(await story(new Response(bytes, init), pair));
  }
  expect(wholeResponse(bytes, init)).toBeInstanceOf(Response);
});

test("gives the body to a framework's own Response, which is served from what it was made with", () => {
  class FrameworkResponse extends Response {
    constructor(body, init) {
      super(body, init);
      this.served = body;
    }
  }
  vi.stubGlobal("Response", FrameworkResponse);
  expect(wholeResponse(bytes, init).served).toBe(bytes);
});
