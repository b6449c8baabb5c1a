import { count, duration, words } from "../format.js";
import { Name } from "../parts.js";
import type { CallView } from "../state.js";
import { timelineOf } from "./timeline.js";

export function CallDetails({ call }: { call: CallView }) {
  const along = (ms: number) => `${(100 * ms) / Math.max(1, call.durationMs)}%`;
  return (
    <div class="call-details">
      {call.attemptCount === 0 && <p>Nothing was sent to a provider.</p>}
      <ol class="timeline" aria-label="Attempts and waits">
        {timelineOf(call).map(({ label, result, tone = "wait", fromMs, lengthMs }) => (
          <li key={`${label} ${fromMs}`} class={tone}>
            <Name text={label} />
            <span class="result">{result}</span>
            <span class="track" aria-hidden="true">
              <i style={{ left: `min(${along(fromMs)}, 100% - 3px)`, width: along(lengthMs) }} />
            </span>
            <span class="number">{duration(lengthMs)}</span>
          </li>
        ))}
      </ol>
      <dl>
        {factsOf(call).map(([term, text]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>
              <bdi>{text}</bdi>
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

function factsOf(call: CallView): (readonly [term: string, text: string])[] {
  const { status, cause, firstContentMs, inputTokens, outputTokens } = call;
  const facts = {
    "Asked for": call.model,
    API: call.stream ? `${call.api}, streamed` : call.api,
    Status: status?.toString(),
    Cause: cause && words(cause),
    "Fell back from": call.fellBackFrom,
    Skipped: call.skipped.map(({ target, reason }) => `${target}: ${reason}`).join("; "),
    "First content": firstContentMs === undefined ? "" : duration(firstContentMs),
    Tokens: inputTokens + outputTokens > 0 ? `${count(inputTokens)} in, ${count(outputTokens)} out` : "",
    "Call id": call.id,
  };
  return Object.entries(facts).flatMap(([term, text]) => (text ? [[term, text] as const] : []));
}
