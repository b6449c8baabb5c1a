import { useEffect, useState } from "preact/hooks";
import type { RangeName } from "./state.js";

export const RANGES: readonly RangeName[] = ["1m", "5m", "1h", "24h"];

const inAddress = () => RANGES.find((range) => location.hash === `#${range}`) ?? "5m";

/** The range lives in the address, so that it survives a reload and can be linked to. */
export function useRange(): [RangeName, (range: RangeName) => void] {
  const [range, setRange] = useState(inAddress);
  useEffect(() => {
    const follow = () => setRange(inAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const choose = (chosen: RangeName) => {
    location.hash = chosen;
  };
  return [range, choose];
}
