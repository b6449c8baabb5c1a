import { useEffect, useState } from "preact/hooks";

const POLL_MS = 1000;
const TIMEOUT_MS = 5000;
/** In a name that a caller chose, these could make the sentence around it read backwards. */
const REORDERING = /\p{Bidi_Control}/gu;

export interface Feed<Data> {
  /** The latest that arrived. It outlasts the connection. */
  readonly data?: Data;
  readonly link: "connecting" | "live" | "lost" | "locked";
  /** Why the gateway would not give it, in its own words. */
  readonly problem?: string | undefined;
}

/** Polls a path of the gateway while the page can be seen. */
export function useFeed<Data>(path: string): Feed<Data> {
  const [feed, setFeed] = useState<Feed<Data>>({ link: "connecting" });
  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;
    const poll = async () => {
      const news = await fetchJson<Data>(path);
      if (!isCurrent) return;
      setFeed((old) => ({ ...old, problem: undefined, ...news }));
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
  }, [path]);
  return feed;
}

/** Without any user and password in the address bar, since `fetch` refuses a URL that has them. */
export const gatewayUrl = () => location.origin + location.pathname.replace(/\/$/, "");

async function fetchJson<Data>(path: string): Promise<Feed<Data>> {
  try {
    const response = await fetch(`${gatewayUrl()}/dashboard/${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.status === 401) return { link: "locked" };
    const body = JSON.parse((await response.text()).replace(REORDERING, "\ufffd"));
    if (response.ok) return { link: "live", data: body };
    return { link: "lost", problem: typeof body.error === "string" ? body.error : undefined };
  } catch {
    return { link: "lost" };
  }
}
