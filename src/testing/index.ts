export { DEFAULT_TEXT } from "./answer.js";
export { startProvider } from "./provider.js";
export type {
  BatchOptions,
  ErrorName,
  Fault,
  FaultPoint,
  Provider,
  ProviderOptions,
  RateLimits,
  RawReply,
  ReceivedBatch,
  ReceivedRequest,
  Reply,
  ToolCall,
  Usage,
} from "./types.js";
