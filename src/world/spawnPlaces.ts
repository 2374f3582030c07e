import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { worldPositionOf } from "../motion/place.js";
import type { Players } from "../players/players.js";
import { isKnownTo } from "../players/restorePoses.js";
import type { GameState } from "../state/gameState.js";
import { argsOf, extraOf, keyOf, type OwnerMetadata } from "../state/metadata.js";
import type { Owner } from "../state/owner.js";
import { has, isPlayerIdsOnly, type Parts } from "../state/parts.js";
import { positionOf } from "../state/places.js";
import type { References } from "../state/references.js";
import { pendingRootOf } from "../state/replacePending.js";
import { waitingFor } from "../state/waitingIndex.js";
import { isSameValue } from "../values/storedData.js";
import { distanceTo } from "./boxes.js";
import { matchBuilderSpawns } from "./builderSpawns.js";
import type { ICell } from "./cell.js";
import type { Cells } from "./cells.js";
import type { Maps } from "./maps.js";
import type { Respawner } from "./respawner.js";
import { staysInScene } from "./spawnRules.js";
import type { ISpawn, Spawns } from "./spawns.js";

/** Which spawned objects should be in the scene, by the player, cell or map that each belongs to. */
export class SpawnPlaces {
    /** The open map's pending spawns that wait for a cell which their metadata does not name. */
    private readonly _unfiled = new Set<string>();

    public constructor(
        private readonly _state: GameState,
        private readonly _maps: Maps,
        private readonly _players: Players,
        private readonly _spawns: Spawns,
        private readonly _cells: Cells,
        private readonly _respawner: Respawner,
    ) {}

    /** The spawns among `owners` that should not be here, by `spawnRules.ts`. `replaced` are the parts that have new records. */
    public findMisplaced(owners: readonly Owner[], references: References, replaced: Parts, isLoad: boolean): ISpawn[] {
        const { pending } = this._state;
        const { map, owner: mapOwner, isBetweenMaps, homeScene } = this._maps;
        const scene = isBetweenMaps ? homeScene : this._maps.scene;
        const saved = pending.metadataOf(keyOf("map", "", map));
        const known = new Set(saved?.builtSpawns);
        const builtSpawns = new Set([...known, ...(mapOwner.metadata.builtSpawns ?? [])]);
        const counts = new Map<string, number>();
        const spawns = owners.flatMap(({ key }) => this._spawns.get(key) ?? []);
        const makes = matchBuilderSpawns(
            this._state,
            this._spawns,
            spawns.filter(({ isJustBuilt, root }) => isJustBuilt && references.playerOf(root) === undefined),
            saved?.builtSpawns ? saved : mapOwner.metadata,
        );
        const misplaced = spawns.filter((spawn) => {
            const { owner, root, isJustBuilt } = spawn;

            // Most spawns of a load into the running game have a record that puts them in this map and in no cell.
            const next = !isJustBuilt && !isBetweenMaps && this._cells.isEmpty && pending.metadataOf(owner.key);
            if (
                next &&
                next.map === map &&
                next.cell === undefined &&
                next.player === undefined &&
                root.getScene() === scene &&
                pendingRootOf(pending, owner.key)
            ) {
                return false;
            }
            const player = this._players.get(references.playerOf(root) ?? "");
            // Format 1 knows a player's gear by this key.
            const plainKey = spawn.built?.key;
            if (isJustBuilt && player) {
                this._keyByPlayer(spawn, player.id, counts);
            }
            const { built } = spawn;
            const isKnown = built !== undefined && (known.has(built.key) || known.has(plainKey!));
            const isSecondCopy = isJustBuilt && owner.key !== built!.key;
            const isPawn = references.pawns.has(root);
            const isNewPlayer = player !== undefined && !isKnownTo(pending, player);
            const metadata = pendingRootOf(pending, owner.key) && pending.metadataOf(owner.key);
            const fits =
                metadata &&
                root.getScene() === scene &&
                (!isJustBuilt || isSameValue(argsOf(owner.metadata), argsOf(metadata))) &&
                this.belongsHere(owner.key);
            // The map's state was dropped, so the record is of an object that was taken out of the earlier map.
            const isAnothers = isJustBuilt && metadata && !fits && !isKnown && metadata.map !== map;
            if (isAnothers) {
                this._spawns.rekey(spawn);
            }
            if (isJustBuilt) {
                builtSpawns.add(built!.key);
                spawn.isJustBuilt = false;
            }
            return !staysInScene({
                record: !metadata || isAnothers ? "none" : fits ? "here" : "elsewhere",
                isReplaced: has(replaced, references.partOf(spawn.rootEntry), player?.id),
                isPawn,
                isCarried: player !== undefined,
                isNewPlayersOwn:
                    isNewPlayer && (owner.metadata.isFromJoin === true || (isLoad && root === player.starts.pawns[0])),
                isJustBuilt,
                isSecondCopy,
                isAddedToMap: built?.map === map && !isKnown,
                isMapWhole: saved?.isWhole === true,
                isPlaceWhole: isJustBuilt && isWholeAt(saved, player ? null : worldPositionOf(root, new Vector3())),
            });
        });
        mapOwner.metadata = { ...mapOwner.metadata, builtSpawns: [...builtSpawns], ...makes };
        return misplaced.reverse();
    }

    /** The keys of the pending spawns that may belong in the scene, after the pending records have changed. */
    public allCandidates(replaced: Parts): string[] {
        const { pending, world } = this._state;
        if (replaced?.length && isPlayerIdsOnly(replaced)) {
            return [...this._players].flatMap(({ owner }) => waitingFor(pending, owner.key));
        }
        this._unfiled.clear();
        const near = new Set(this._cells.loaded().flatMap(({ cell }) => this.candidatesIn(cell)));
        const isCandidate = ([key, { kind, player, map, cell }]: [string, OwnerMetadata]): boolean =>
            kind === "spawn" &&
            (player !== undefined ||
                (map === world.map && (cell === undefined || near.has(key) || !this._cells.get(cell))));
        return pending
            .list()
            .filter((each) => isCandidate(each) && !this._spawns.get(each[0]))
            .map(([key]) => key);
    }

    /** The pending spawns that may belong in a cell that has loaded. Cells may overlap, so a spawn of a neighbour may be in this one too. */
    public candidatesIn(cell: ICell): string[] {
        const { pending } = this._state;
        const neighbours = this._cells.touching(cell.bounds);
        return [...neighbours.flatMap(({ id }) => waitingFor(pending, this._cells.keyOf(id))), ...this._unfiled];
    }

    /** Builds those of some pending spawns that belong in the scene now, and returns their owners. */
    public respawn(keys: readonly string[], references: References): Owner[] {
        const { pending } = this._state;
        return keys.flatMap((key) => {
            const metadata = pending.metadataOf(key);
            this._unfiled.delete(key);
            if (metadata?.kind !== "spawn" || this._spawns.get(key)) {
                return [];
            }
            if (!pendingRootOf(pending, key)) {
                pending.delete(key);
            } else if (this.belongsHere(key)) {
                return this._respawner.respawn(key, references)?.owner ?? [];
            } else if (metadata.player === undefined && !this._cells.get(metadata.cell ?? "")) {
                this._unfiled.add(key);
            }
            return [];
        });
    }

    /** What a builder makes for a player has a key of that player's, since the players and their order vary. */
    private _keyByPlayer(spawn: ISpawn, player: string, counts: Map<string, number>): void {
        const { map, key: plainKey } = spawn.built!;
        const earlier = this._state.pending.metadataOf(plainKey);
        // An earlier one under the plain key is from format 1, and is this one unless it is another player's.
        if (spawn.owner.key === plainKey && (!earlier || (earlier.player ?? player) !== player)) {
            const name = JSON.stringify([spawn.owner.metadata.prefab, player]);
            counts.set(name, (counts.get(name) ?? 0) + 1);
            const key = keyOf("spawn", JSON.stringify([map, spawn.owner.metadata.prefab, counts.get(name), player]));
            spawn.built = { ...spawn.built!, key };
            this._spawns.rekey(spawn, key);
        }
    }

    /** Whether a pending spawn should be in the scene now. */
    public belongsHere(key: string): boolean {
        const { pending, world } = this._state;
        const { map, cell, player, isPawn } = pending.metadataOf(key)!;
        if (player !== undefined) {
            const pawn = world.pawnOf(player);
            return pawn !== undefined && (isPawn === true || pawn !== null);
        }
        if (map !== world.map || world.isBetweenMaps) {
            return false;
        }
        const root = pendingRootOf(pending, key)!;
        const position = positionOf(root);
        if (cell !== undefined) {
            const isRiding = Boolean(extraOf(root).parent?.length);
            return Boolean(this._cells.ownerOf(cell) ?? (position && !isRiding && this._cells.loadedAt(position)));
        }
        return !position || !this._cells.unloadedAt(position);
    }
}

/** Whether a map's saved metadata says that its records hold every spawn at `position`. It is null for a spawn that a player carries. */
function isWholeAt(metadata: OwnerMetadata | undefined, position: Vector3 | null): boolean {
    const isInKeepArea = position && metadata?.keepAreas?.some((area) => distanceTo(area, position) === 0);
    return Boolean(metadata?.isWhole || (metadata?.isKeptWhole && isInKeepArea));
}
