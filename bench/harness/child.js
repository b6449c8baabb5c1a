// One contender of one row, alone in a process: it warms nobody else's JIT and fills nobody else's heap.
import { once } from "node:events";
import { rows } from "../rows.js";

const { rowName, contender, context } = JSON.parse(process.argv[2]);
const row = rows.find(({ name }) => name === rowName);

process.once("disconnect", () => process.exit());

const measure = await row.prepare(contender, context);
process.send("ready");
await once(process, "message");
process.send(await measure());
