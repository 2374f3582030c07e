/** Maps `items` in order, `width` at a time. The calls of each group begin in one task, so an `HttpStore` can batch them. */
export async function mapInParallelAsync<T, R>(
    items: readonly T[],
    width: number,
    work: (item: T) => Promise<R>,
): Promise<R[]> {
    const results: R[] = [];
    for (let start = 0; start < items.length; start += width) {
        results.push(...(await allAsync(items.slice(start, start + width).map(work))));
    }
    return results;
}

/** As `Promise.all`, but it waits for every promise, so that a failure leaves no work running behind it. */
export async function allAsync<T>(promises: readonly Promise<T>[]): Promise<T[]> {
    await Promise.allSettled(promises);
    return Promise.all(promises);
}
