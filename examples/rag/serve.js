// The service on a real key: ANTHROPIC_API_KEY=… node examples/rag/serve.js
import { searchHandbook } from "./handbook.js";
import { startService } from "./service.js";
import { startTracing } from "./tracing.js";

const { PORT = 3000, ALERT_WEBHOOK_URL } = process.env;

const tracing = startTracing();
const alerts = { webhook: ALERT_WEBHOOK_URL };
const service = await startService({ search: searchHandbook, port: Number(PORT), dailyUsd: 5, alerts });
console.log(`Try: curl '${service.url}/ask?q=When+do+I+set+the+storm+jib'`);

await new Promise((stop) => process.once("SIGINT", stop).once("SIGTERM", stop));
await service.close();
await tracing.shutdown();
