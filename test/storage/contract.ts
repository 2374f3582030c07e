// What every store must do. It runs in Node and in a page, so each case only returns what it saw.
const text = (bytes) => bytes && [...bytes].join();
const pattern = (length) => new Uint8Array(length).map((_, index) => (index * 7 + (index >> 8)) % 251);
const isSame = (a, b) => a.length === b.length && a.every((byte, index) => byte === b[index]);

const awkwardKeys = [
    ...["a", "A", "a/b", "a/B", "a//b", "a/", "/", "", ".", "..", "../up", "a/../b", "a\\b", "a.save", "con", "CON"],
    ...["a b", "a+b", "_a", "%", "%0041", "=", "a:b*?", "\0", "é", "e\u0301", "\ud83d", "\ufffd", "\uffff", "\uffffa"],
    "1/2/3/4/5/6/7",
    ["😀".repeat(128), "語".repeat(128), "saves", "😀".repeat(128)].join("/"),
    `${"x".repeat(300)}a`,
    `${"x".repeat(300)}b`,
    ...["@1", "@2", "@1@2", "@A"].map((end) => "x".repeat(300) + end),
];

export const contract: Record<string, { run(store): Promise<unknown>; gives: unknown }> = {
    "is empty at first": {
        run: async (store) => [await store.listAsync(""), await store.readAsync("a"), await store.deleteAsync("a")],
        gives: [[], null, undefined],
    },
    "gives back a blob of any length, whole or its start": {
        run: async (store) => {
            const wrong: string[] = [];
            for (const length of [0, 1, 59_999, 60_000, 60_001, 300_000]) {
                const blob = pattern(length);
                await store.createAsync(`blob ${length}`, blob);
                for (const maxBytes of [undefined, 0, 1, 60_000, 60_001, 1e9]) {
                    if (!isSame(await store.readAsync(`blob ${length}`, maxBytes), blob.subarray(0, maxBytes))) {
                        wrong.push(`${maxBytes} of ${length}`);
                    }
                }
            }
            return wrong;
        },
        gives: [],
    },
    "never replaces a blob": {
        run: async (store) => [
            await store.createAsync("a", Uint8Array.of(1)),
            await store.createAsync("a", pattern(130_000)),
            text(await store.readAsync("a")),
        ],
        gives: [true, false, "1"],
    },
    "lets exactly one of several writers have a key": {
        run: async (store) => {
            const won = await Promise.all([0, 1, 2, 3].map((n) => store.createAsync("a", Uint8Array.of(n))));
            return [won.filter(Boolean).length, won[(await store.readAsync("a"))[0]]];
        },
        gives: [1, true],
    },
    "takes the bytes at the call, only those in view, and shares none": {
        run: async (store) => {
            const bytes = Uint8Array.of(1, 2, 3, 4);
            const written = store.createAsync("a", bytes.subarray(1, 3));
            bytes.fill(0);
            await written;
            (await store.readAsync("a")).fill(9);
            return text(await store.readAsync("a"));
        },
        gives: "2,3",
    },
    "deletes one key, which can then be used again": {
        run: async (store) => {
            await store.createAsync("a", pattern(130_000));
            await store.createAsync("ab", Uint8Array.of(2));
            await store.deleteAsync("a");
            const left = [await store.listAsync(""), await store.readAsync("a"), text(await store.readAsync("ab"))];
            return [...left, await store.createAsync("a", Uint8Array.of(3)), text(await store.readAsync("a"))];
        },
        gives: [["ab"], null, "2", true, "3"],
    },
    "keeps any two keys apart, and lists them by any prefix": {
        run: async (store) => {
            const wrong: string[] = [];
            for (const [index, key] of awkwardKeys.entries()) {
                await store.createAsync(key, Uint8Array.of(index));
            }
            for (const [index, key] of awkwardKeys.entries()) {
                if (text(await store.readAsync(key)) !== String(index)) {
                    wrong.push(`read ${index}`);
                }
                for (const prefix of [key, key.slice(0, -1), key.slice(0, 257)]) {
                    const expected = awkwardKeys.filter((other) => other.startsWith(prefix));
                    if (!isSame((await store.listAsync(prefix)).sort(), expected.sort())) {
                        wrong.push(`list ${index}`);
                    }
                }
            }
            await Promise.all(awkwardKeys.map((key) => store.deleteAsync(key)));
            return [wrong, await store.listAsync("")];
        },
        gives: [[], []],
    },
};
