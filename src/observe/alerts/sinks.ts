import type { AlertSettings } from "../../config/defaults.js";
import type { Alert } from "./alert.js";

/** Somewhere that takes alerts as JSON. Its URL may be a secret. */
export interface Sink {
  readonly name: string;
  readonly url: string;
  /** Equal for sinks that lead to the same place. */
  readonly id: string;
  /** `isShared` says that the alert is about something that several processes have in common. */
  payload(alert: Alert, isShared: boolean): Promise<object> | object;
}

const PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue";
const SLACK_ICONS = { critical: ":rotating_light:", warning: ":warning:", resolved: ":white_check_mark:" };

export function sinksFor({ webhook, slack, pagerduty }: AlertSettings): Sink[] {
  const sinks: Sink[] = [];
  if (webhook) sinks.push({ name: "webhook", url: webhook, id: `webhook ${webhook}`, payload: (alert) => alert });
  if (slack) sinks.push({ name: "slack", url: slack, id: `slack ${slack}`, payload: forSlack });
  if (pagerduty?.routingKey) {
    const { routingKey, url = PAGERDUTY_URL } = pagerduty;
    const payload: Sink["payload"] = (alert, isShared) => forPagerDuty(alert, isShared, routingKey);
    sinks.push({ name: "pagerduty", url, id: `pagerduty ${url} ${routingKey}`, payload });
  }
  return sinks;
}

/** Tenants and models are callers' text, which must not mention a channel, make a link or be formatted. */
function forSlack({ name, severity, status, message, source }: Alert): object {
  const heading = `Stormjib: ${name} ${status === "firing" ? `(${severity})` : "resolved"}`;
  const text = escaped(message.slice(0, 500).toWellFormed());
  return {
    text: `${heading}. ${text}`,
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      {
        type: "section",
        text: { type: "mrkdwn", text: `${SLACK_ICONS[status === "firing" ? severity : status]} *${heading}*` },
      },
      { type: "section", text: { type: "plain_text", text, emoji: false } },
      { type: "context", elements: [{ type: "plain_text", text: escaped(source), emoji: false }] },
    ],
  };
}

const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

async function forPagerDuty(
  { status, key, message, severity, time, source, ...details }: Alert,
  isShared: boolean,
  routingKey: string,
): Promise<object> {
  // One process that has recovered must not close the incident of another that has not.
  const incident = isShared ? key : `${source} ${key}`;
  // A key may be longer than the 255 characters that PagerDuty takes.
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(incident)));
  const dedupKey = `stormjib-${details.name}-${Array.from(digest.subarray(0, 12), (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
  const event = {
    routing_key: routingKey,
    dedup_key: dedupKey,
    event_action: status === "firing" ? "trigger" : "resolve",
  };
  return {
    ...event,
    payload: {
      summary: message.slice(0, 1024),
      source,
      component: "stormjib",
      severity,
      timestamp: time,
      custom_details: details,
    },
  };
}
