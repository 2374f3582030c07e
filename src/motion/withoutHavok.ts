import { provideImpostors } from "./adapters.js";
import { provideRay } from "./ground.js";
import { impostorAdapterOf } from "./impostorAdapter.js";
import { castAtMeshes } from "./meshRay.js";

/** Lets holds work with Babylon's own collisions and its first physics API. A game's first download goes without this. */
export function supportWithoutHavok(): void {
    provideRay(castAtMeshes);
    provideImpostors(impostorAdapterOf);
}
