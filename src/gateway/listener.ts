import { once } from "node:events";
import { type IncomingMessage, type RequestListener, Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";

const SERVER_OPTIONS = {
  // Longer than load balancers keep an idle connection, so that they never reuse one that we are closing.
  keepAliveTimeout: 75_000,
  headersTimeout: 10_000,
  // An upload has limits of its own, which answer in the client's format.
  requestTimeout: 0,
  connectionsCheckingInterval: 2000,
};
const SWEEP_MS = 50;

/** An HTTP server that knows which of its connections are being answered. */
export class Listener extends Server {
  /** How many answers each has under way. Counted in place, because a set that changes with each call makes garbage. */
  readonly #sockets = new Map<Socket, number>();

  /** A client that sends `Expect: 100-continue` is asked for its body only if `handle` has not already answered. */
  constructor(handle: RequestListener) {
    super(SERVER_OPTIONS);
    const sockets = this.#sockets;
    const count = (socket: Socket, change: number) => {
      const answers = sockets.get(socket);
      if (answers !== undefined) sockets.set(socket, answers + change);
    };
    function onAnswered(this: ServerResponse): void {
      count(this.req.socket, -1);
    }
    const begin = (request: IncomingMessage, response: ServerResponse) => {
      count(request.socket, 1);
      response.on("close", onAnswered);
      if (!this.listening) response.shouldKeepAlive = false;
      handle(request, response);
    };
    this.on("connection", (socket: Socket) => {
      sockets.set(socket, 0);
      socket.on("close", () => sockets.delete(socket));
    });
    this.on("request", inTurn(begin));
    this.on(
      "checkContinue",
      inTurn((request, response) => {
        begin(request, response);
        if (!response.headersSent) response.writeContinue();
      }),
    );
  }

  /** Node's own spares a connection that has yet to send a request, and cuts an answer that has yet to be read. */
  override closeIdleConnections(): void {
    for (const [socket, answers] of this.#sockets) if (answers === 0) socket.destroy();
  }

  /** Takes no new requests, and resolves when the open ones have ended or, after `withinMs`, been cut. */
  async drain(withinMs: number): Promise<void> {
    // The server's own event comes before its sockets', which are what end the calls.
    const ended = [...this.#sockets.keys()].map((socket) => new Promise((resolve) => socket.on("close", resolve)));
    const sweep = setInterval(() => this.closeIdleConnections(), SWEEP_MS);
    const overdue = setTimeout(() => this.closeAllConnections(), withinMs);
    await Promise.all([once(this.close(), "close"), ...ended]);
    clearInterval(sweep);
    clearTimeout(overdue);
  }
}

/** A pipelined request waits for the connection, because until it has that it is not told of the client's leaving. */
function inTurn(handle: RequestListener): RequestListener {
  return (request, response) => {
    if (response.socket) handle(request, response);
    else response.once("socket", () => process.nextTick(handle, request, response));
  };
}
