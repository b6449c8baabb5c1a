import { application } from "./application.js";

Deno.serve({ hostname: "127.0.0.1", port: Number(Deno.env.get("PORT")) }, application(Deno.env.get("SETTINGS")));
