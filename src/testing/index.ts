export { DEFAULT_TEXT } from "./answer.js";
export { startProvider } from "./provider.js";
export type {
  ErrorName,
  Fault,
  FaultPoint,
  Provider,
  ProviderOptions,
  RateLimits,
  RawReply,
  ReceivedRequest,
  Reply,
  ToolCall,
  Usage,
} from "./types.js";
