import { expect, onTestFinished } from "vitest";
import { gateway } from "../support/doors.js";
import { baseUrl, provider } from "../support/harness.js";
import { run, workspace } from "./programs.js";

const [WORD, NEW_WORD] = ["marlinspike", "halyard"];
export const LAST_WORDS = "The note is changed, and nothing else is.";
const TOOL_RESULT = /"(type":"(tool_result|\w+_call_output|tool_search_output)"|role":"tool"|functionResponse":)/g;

export const hasTools = ({ raw }) => raw.includes('"tools":[{');
/** How many tool results a request holds, in any API. */
export const turnOf = ({ raw }) => raw.toString().match(TOOL_RESULT)?.length ?? 0;

/** A model that makes one of these calls in each turn, and then says that it is done. It keeps no state. */
const modelMaking = (calls) => (request) => {
  // Agents also ask small models for a title, or which model to use.
  if (!hasTools(request)) return { text: '{"complexity_reasoning":"Plain.","complexity_score":90}' };
  const call = calls[turnOf(request)];
  if (!call) return { text: LAST_WORDS };
  return { thinking: "One step at a time.", text: "I will go on to the next step.", toolCalls: [call] };
};

/**
 * Has an agent read `files` files and edit the last, through a gateway whose route leads to its own vendor and then to
 * `backup`. `primary` and `secondary` may replace a reply of each, and `options` are added to the gateway's.
 */
export async function session(
  agent,
  { backup, primary = (_, reply) => reply, secondary = (_, reply) => reply, files = 1, detour = false, options = {} },
) {
  const names = Array.from({ length: files }, (_, index) => `note-${index}.txt`);
  const last = names.at(-1);
  const place = workspace(Object.fromEntries(names.map((name) => [name, name === last ? `${WORD}\n` : `${name}\n`])));
  onTestFinished(place.remove);
  const reads = names.map((name) => agent.read(place.folder, name));
  const model = modelMaking([
    ...reads.slice(0, 1),
    ...(detour && agent.detour ? [agent.detour] : []),
    ...reads.slice(1),
    agent.edit(place.folder, last, WORD, NEW_WORD),
  ]);

  const [own, other] = await Promise.all([provider(), provider()]);
  own.always((request) => primary(request, model(request)));
  other.always((request) => secondary(request, model(request)));
  const { url, records, instance } = await gateway(own.url, {
    providers: {
      [backup.provider]: { api: backup.api, baseUrl: baseUrl(backup.api ?? "openai", other.url), apiKey: "key" },
    },
    routes: { [agent.route]: [`${agent.vendor}/${agent.route}`, `${backup.provider}/${backup.model}`] },
    ...options,
  });
  const result = await run(agent.launch(url, agent.model, `Change the word in ${last}.`), place);

  const requests = [...own.requests, ...other.requests];
  function expectDone(status = 0) {
    const told = `${result.stdout}\n${result.stderr}\n${JSON.stringify(records.map(({ skipped, attempts }) => [skipped, attempts.map(({ reason }) => reason)]))}`;
    // A provider refuses what another account of its kind has signed, and is then asked again without that.
    const strict = backup.api === agent.vendor ? other.requests : requests;
    expect(strict.filter(({ state }) => state === "rejected").length, told).toBe(0);
    expect(result.status, told).toBe(status);
    expect(result.stdout, told).toContain(LAST_WORDS);
    expect(place.read(last)).toBe(`${NEW_WORD}\n`);
    // The model was shown the file before it had spoken the word itself.
    expect(requests.some(({ raw }) => raw.includes(WORD) && !raw.includes(NEW_WORD))).toBe(true);
  }
  return { ...result, own, other, records, instance, expectDone };
}
