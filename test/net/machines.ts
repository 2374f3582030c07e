import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { Continuity, MemoryStore } from "babylon-continuity";
import { CreateChannelPair, NetClient, NetServer } from "babylon-continuity/net";
import { record, settle } from "../support/events.js";
import { createBox, createGround, createScene } from "../support/scene.js";
import { keep } from "./support.js";

/** Places just above the ground: that of the map itself, and that of its two cells. */
export const Places = { camp: new Vector3(0, 1, 0), east: new Vector3(1000, 1, 0), west: new Vector3(-1000, 1, 0) };

/** One machine's game. `stall(name)` keeps a map or a cell from loading there until the result is called. */
export function createMachine(options = {}) {
    const scene = createScene();
    const stalls = new Map<string, Promise<void>>();
    const builds: string[] = [];

    const createLand = async (name, x) => {
        await stalls.get(name);
        const root = new TransformNode(name, scene);
        createGround(scene, { x }).parent = root;
        return root;
    };
    const createMap = (name) => (context) => {
        builds.push(name);
        for (const id of ["east", "west"]) {
            const [min, max] = [-10, 10].map((side) => Places[id].add(new Vector3(side, side, side)));
            context.addCell({ id, min, max, load: () => createLand(id, Places[id].x) });
        }
        return createLand(name, 0);
    };
    const maps = { island: createMap("island"), cave: createMap("cave") };
    const game = new Continuity(scene, { gameId: "net", store: new MemoryStore(), maps, ...options });

    function stall(name: string) {
        let resume!: () => void;
        stalls.set(name, new Promise((resolve) => (resume = resolve)));
        return resume;
    }
    return { scene, game, builds, stall, issues: record(game.onIssueObservable) };
}

/** A server on the island, which gives each player a falling box in the camp, and ways to add clients to it. */
export async function createMatch({ gameOptions = {}, serverOptions = {} } = {}) {
    const host = createMachine({ thumbnails: { kinds: [] }, ...gameOptions });
    const { game } = host;
    const machines = [host];
    let pawnCount = 0;
    game.players.onAddedObservable.add((player) => {
        const at = [(pawnCount++ % 5) * 2, 0.5, 0];
        player.pawn ??= createBox(game.scene, `pawn ${player.id}`, { at, mass: 1 });
    });
    await game.startNewGameAsync({ map: "island" });
    const server = keep(new NetServer({ game, ...serverOptions }));

    /** Draws frames on every machine, and lets the messages between them arrive. */
    async function run(frames = 1) {
        for (let frame = 0; frame < frames; frame++) {
            draw();
            await settle();
        }
    }
    const draw = () => machines.forEach(({ game }) => game.scene.isDisposed || game.scene.render());

    function addMachine(id: string, options = {}) {
        const machine = createMachine(options);
        machines.push(machine);
        return { ...machine, own: machine.game.players.add({ id }) };
    }

    async function join(id: string, machine = addMachine(id)) {
        const [serverEnd, channel] = CreateChannelPair();
        const received = record(channel.onMessageObservable);
        server.accept(id, serverEnd);
        const client = keep(new NetClient(channel, { game: machine.game }));
        await run(2);
        return { ...machine, client, channel, serverEnd, received, player: game.players.get(id)! };
    }

    /** Saves "Slot" with these players in those places. */
    async function saveAt(places: Record<string, Vector3>) {
        const players = Object.keys(places).map((id) => game.players.get(id) ?? game.players.add({ id }));
        players.forEach((player) => player.teleport(places[player.id]));
        const result = await game.saves.saveAsync("Slot");
        players.forEach((player) => player.teleport(Places.camp));
        game.players.releaseAll();
        players.filter(({ isLocal }) => isLocal).forEach(({ id, pawn }) => [game.players.remove(id), pawn!.dispose()]);
        await run(3);
        if (!result.ok) {
            throw new Error(result.message);
        }
    }

    return { ...host, server, run, draw, addMachine, join, saveAt };
}

/** Enough frames for the server to ask twice more. */
export const AWhile = 40;
