import type { Issuer } from "../issuer.js";
import { duplicateIn, reject } from "../validation.js";
import type { Block, Message, Prompt } from "./schema.js";

const ONLY_IN: Partial<Record<Block["type"], Message["role"]>> = {
  tool_use: "assistant",
  thinking: "assistant",
  redacted_thinking: "assistant",
  tool_result: "user",
  image: "user",
};

export function blocksIn({ content }: Message): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

export function checkConversation({ messages, thread }: Prompt, issuer: Issuer): void {
  for (const [index, message] of messages.entries()) {
    const isPrefill = message.role === "assistant" && index === messages.length - 1;
    if (message.content.length === 0 && !isPrefill && message.role !== "system") {
      reject(
        `messages.${index}: all messages must have non-empty content except for the optional final assistant message`,
      );
    }
    const blocks = blocksIn(message);
    for (const [position, block] of blocks.entries()) {
      checkBlock(block, message.role, `messages.${index}.content.${position}`, issuer);
    }
    const last = blocks.at(-1);
    if (isPrefill && last?.type === "text" && last.text !== last.text.trimEnd()) {
      reject("messages: final assistant content cannot end with trailing whitespace");
    }
  }
  // A thread's earlier turns are on the server, so the calls that its results answer cannot be seen.
  if (!thread) checkToolPairing(turnsOf(messages));
}

function checkBlock(block: Block, role: Message["role"], place: string, issuer: Issuer): void {
  const home = ONLY_IN[block.type] ?? role;
  if (home !== role) reject(`${place}: \`${block.type}\` blocks can only be in \`${home}\` messages`);
  if (block.type === "thinking" && !issuer.issuedSignature("anthropic", block.signature)) {
    reject(`${place}: Invalid \`signature\` in \`thinking\` block`);
  }
  if (block.type === "redacted_thinking" && !issuer.issuedSignature("anthropic", block.data)) {
    reject(`${place}: Invalid \`data\` in \`redacted_thinking\` block`);
  }
}

interface Turn {
  index: number;
  role: Message["role"];
  blocks: Block[];
}

/** The API joins neighbouring messages of one role into a turn. */
function turnsOf(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === "system") continue;
    const previous = turns.at(-1);
    if (previous?.role === message.role) previous.blocks.push(...blocksIn(message));
    else turns.push({ index, role: message.role, blocks: [...blocksIn(message)] });
  }
  return turns;
}

const callIdsIn = (blocks: Block[] = []) => blocks.flatMap((block) => (block.type === "tool_use" ? block.id : []));

/** A result with a `status` belongs to an asynchronous tool, and may come again in any later turn. */
const resultIdsIn = (blocks: Block[], { dueOnly = false } = {}) =>
  blocks.flatMap((block) => (block.type === "tool_result" && !(dueOnly && block.status) ? block.tool_use_id : []));

function checkToolPairing(turns: Turn[]): void {
  if (duplicateIn(turns.flatMap((turn) => callIdsIn(turn.blocks)))) reject("messages: `tool_use` ids must be unique");
  for (const [position, { index, blocks }] of turns.entries()) {
    const results = resultIdsIn(blocks, { dueOnly: true });
    const asked = callIdsIn(turns[position - 1]?.blocks);
    const stray = results.find((id) => !asked.includes(id));
    if (stray) {
      reject(
        `messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${stray}. Each \`tool_result\` block must have a corresponding \`tool_use\` block in the previous message.`,
      );
    }
    const twice = duplicateIn(results);
    if (twice) reject(`messages.${index}: each tool_use must have a single result. Found multiple with id: ${twice}`);

    const answered = resultIdsIn(leadingResults(turns[position + 1]?.blocks ?? []));
    const unanswered = callIdsIn(blocks).filter((id) => !answered.includes(id));
    if (unanswered.length > 0) {
      reject(
        `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${unanswered.join(", ")}. Each \`tool_use\` block must have a corresponding \`tool_result\` block in the next message.`,
      );
    }
  }
}

/** Results count only at the start of their turn, before any text. */
function leadingResults(blocks: Block[]): Block[] {
  const end = blocks.findIndex((block) => block.type !== "tool_result");
  return end === -1 ? blocks : blocks.slice(0, end);
}
