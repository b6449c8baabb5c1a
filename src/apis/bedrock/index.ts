import { converse } from "./converse.js";
import { invokeClaude } from "./invoke.js";
import { invokeAny } from "./invoke-any.js";

export const BEDROCK_APIS = [invokeClaude, invokeAny, converse];
