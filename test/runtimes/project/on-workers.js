import { env } from "cloudflare:workers";
import { application } from "./application.js";

export default { fetch: application(env.SETTINGS) };
