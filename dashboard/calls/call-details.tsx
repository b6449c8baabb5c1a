import { costOf, count, duration, usd, words } from "../format.js";
import { Name } from "../parts.js";
import type { LoggedCall } from "../state.js";
import { currentAddress, hrefOf } from "../use-address.js";
import { timelineOf } from "./timeline.js";

export function CallDetails({ call }: { call: LoggedCall }) {
  const along = (ms: number) => `${(100 * ms) / Math.max(1, call.durationMs)}%`;
  return (
    <div class="call-details">
      {call.attemptCount === 0 && <p>Nothing was sent to a provider.</p>}
      <ol class="timeline" aria-label="Attempts and waits">
        {timelineOf(call).map(({ label, result, tone = "wait", cost, requestId, fromMs, lengthMs }) => (
          <li key={`${label} ${fromMs}`} class={tone}>
            <Name text={label} />
            <span class="result">{result}</span>
            <span class="track" aria-hidden="true">
              <i style={{ left: `min(${along(fromMs)}, 100% - 3px)`, width: along(lengthMs) }} />
            </span>
            <span class="number took">{duration(lengthMs)}</span>
            <span class="number cost">{cost}</span>
            {requestId && (
              <small class="muted">
                Request id <bdi>{requestId}</bdi>
              </small>
            )}
          </li>
        ))}
      </ol>
      {call.skipped.map(({ target, reason }) => (
        <p key={target}>
          Skipped <bdi>{target}</bdi>: <bdi class="muted">{reason}</bdi>
        </p>
      ))}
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
      <a href={hrefOf({ ...currentAddress(), search: { id: call.id } })}>Link to this call</a>
    </div>
  );
}

function factsOf(call: LoggedCall): (readonly [term: string, text: string])[] {
  const { status, cause, firstContentMs, inputTokens, outputTokens } = call;
  const facts = {
    Tenant: call.tenant,
    Key: call.keyName,
    Tags: Object.entries(call.tags ?? {})
      .map((tag) => tag.join("="))
      .join(", "),
    "Asked for": call.model,
    API: call.stream ? `${call.api}, streamed` : call.api,
    Status: status?.toString(),
    Cause: cause && words(cause),
    "Fell back from": call.fellBackFrom,
    "Moved because": call.movedBecause && words(call.movedBecause),
    Cache: call.cache && `${call.cache}${call.savedUsd ? `, saving ${usd(call.savedUsd)}` : ""}`,
    "First content": firstContentMs === undefined ? "" : duration(firstContentMs),
    Tokens: inputTokens + outputTokens > 0 ? `${count(inputTokens)} in, ${count(outputTokens)} out` : "",
    "From the prompt cache": call.cachedTokens > 0 ? count(call.cachedTokens) : "",
    Cost: costOf(call),
    Started: new Date(call.startedAt).toISOString(),
    "Call id": call.id,
  };
  return Object.entries(facts).flatMap(([term, text]) => (text ? [[term, text] as const] : []));
}
