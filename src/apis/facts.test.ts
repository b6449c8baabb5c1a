import { expect, test } from "vitest";
import { generateContent } from "./gemini/generate.js";
import { responses } from "./openai/responses.js";

test("a Responses answer gives its id, whole or streamed", () => {
  const response = { id: "resp_1", status: "completed" };
  const reader = responses.readStream({});
  reader.read({ type: "response.completed", response }, undefined);
  expect([responses.facts(response).id, reader.facts().id]).toEqual(["resp_1", "resp_1"]);
});

test.each([{ generationConfig: { candidateCount: 2 } }, { generation_config: { candidate_count: 2 } }])(
  "a Gemini stream for %j is whole only when both candidates have finished",
  (request) => {
    const reader = generateContent.readStream(request);
    const completeAfter = (index) => {
      reader.read({ candidates: [{ index, finishReason: "STOP" }] }, undefined);
      return reader.complete;
    };
    expect([completeAfter(0), completeAfter(1)]).toEqual([false, true]);
  },
);
