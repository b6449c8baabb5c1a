// What a sample may use without declaring it.
declare const createStormjib: typeof import("stormjib").createStormjib;
declare const jib: import("stormjib").Stormjib;

// Stand-ins for the reader's own code.
declare function getGoogleToken(): Promise<string>;
declare function searchIndex(query: string, signal: AbortSignal): Promise<string[]>;
declare function answerWithRetrieval(question: string, signal: AbortSignal): Promise<string>;
declare function answerFromMemory(question: string, signal: AbortSignal): Promise<string>;
