// Apart from saveStore.ts, which is in a game's first download.

/** Whether a store has rejected because it is full. */
export function isQuotaError(error: unknown): boolean {
    return (error as Partial<Error> | undefined)?.name === "QuotaExceededError";
}

/** An error whose name tells a store's caller its kind. */
export function namedError(name: string, message: string, options?: ErrorOptions): Error {
    return Object.assign(new Error(message, options), { name });
}
