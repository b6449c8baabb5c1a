import { useEffect, useState } from "preact/hooks";
import type { RangeName } from "./state.js";

export const RANGES: readonly RangeName[] = ["1m", "5m", "1h", "24h"];

/** What the page shows, as in `#1h?tenant=app&outcome=failed`. The search is that of `/dashboard/calls`. */
export interface Address {
  readonly range: RangeName;
  readonly search: Readonly<Record<string, string>>;
}

export const queryOf = (search: Address["search"]): string =>
  String(new URLSearchParams(Object.entries(search).filter(([, value]) => value)));

export function hrefOf({ range, search }: Address): string {
  const query = queryOf(search);
  return query ? `#${range}?${query}` : `#${range}`;
}

export function currentAddress(): Address {
  const [, range, query] = /^#([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return {
    range: RANGES.find((known) => known === range) ?? "5m",
    search: Object.fromEntries(new URLSearchParams(query)),
  };
}

export function goTo(change: Partial<Address>): void {
  location.hash = hrefOf({ ...currentAddress(), ...change });
}

/** It lives in the browser's address, so that it survives a reload and can be shared. */
export function useAddress(): Address {
  const [address, setAddress] = useState(currentAddress);
  useEffect(() => {
    const follow = () => setAddress(currentAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return address;
}
