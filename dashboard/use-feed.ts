import { useEffect, useState } from "preact/hooks";
import type { DashboardState, RangeName } from "./state.js";

const POLL_MS = 1000;
const TIMEOUT_MS = 5000;
/** In a name that a caller chose, these could make the sentence around it read backwards. */
const REORDERING = /\p{Bidi_Control}/gu;

export interface Feed {
  /** The latest that arrived. It outlasts the connection. */
  readonly state?: DashboardState;
  readonly link: "connecting" | "live" | "lost" | "locked";
}

/** Polls the gateway while the page can be seen. */
export function useFeed(range: RangeName): Feed {
  const [feed, setFeed] = useState<Feed>({ link: "connecting" });
  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;
    const poll = async () => {
      const news = await fetchState(range);
      if (!isCurrent) return;
      setFeed((old) => ({ ...old, ...news }));
      // Asking again with a key that was turned down would bring up the browser's prompt every second.
      if (news.link !== "locked") timer = setTimeout(pollOnceSeen, POLL_MS);
    };
    const pollOnceSeen = () => {
      if (!isCurrent) return;
      if (document.hidden) document.addEventListener("visibilitychange", pollOnceSeen, { once: true });
      else void poll();
    };
    void poll();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [range]);
  return feed;
}

/** Without any user and password in the address bar, since `fetch` refuses a URL that has them. */
export const gatewayUrl = () => location.origin + location.pathname.replace(/\/$/, "");

async function fetchState(range: RangeName): Promise<Feed> {
  try {
    const response = await fetch(`${gatewayUrl()}/dashboard/state/${range}`, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return { link: "live", state: JSON.parse((await response.text()).replace(REORDERING, "\ufffd")) };
    return { link: response.status === 401 ? "locked" : "lost" };
  } catch {
    return { link: "lost" };
  }
}
