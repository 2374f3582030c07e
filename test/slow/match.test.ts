import { expect, test } from "@jest/globals";
import { playSeededMatch } from "../match/seededMatch.js";

test.each([1, 3])("seeded match %i, with drops, hitches, joins and a spectator, has no desync", async (seed) => {
    expect(await playSeededMatch(seed, { crateCount: 12, guessers: 2 })).toEqual({
        ticks: expect.any(Number),
        problems: [],
    });
});
