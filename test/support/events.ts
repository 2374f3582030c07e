/** Lets pending promises run, and so the messages of channels with no latency arrive. */
export const settle = () => new Promise((resolve) => setImmediate(resolve));

/** The events of an observable, as they come. */
export function record(observable) {
    const events: any[] = [];
    observable.add((event) => events.push(event));
    return events;
}
