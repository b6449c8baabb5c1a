export type * from "../src/gateway/dashboard/state.js";
