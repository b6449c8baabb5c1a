import { application } from "./application.js";

Bun.serve({ hostname: "127.0.0.1", port: process.env.PORT, idleTimeout: 0, fetch: application(process.env.SETTINGS) });
