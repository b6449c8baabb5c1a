import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";

export const TEXT = "Fair wind, señor.";

/** The address of an aimock that answers "Hello" with `TEXT`, in any API. */
export async function aimock() {
  const started = new LLMock({ port: 0, host: "127.0.0.1" }).onMessage("Hello", { content: TEXT });
  await started.start();
  onTestFinished(() => started.stop());
  return started.url;
}

export async function joined(events, textOf) {
  let text = "";
  for await (const event of events) text += textOf(event) ?? "";
  return text;
}
