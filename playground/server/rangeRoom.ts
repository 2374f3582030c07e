// One match of the rollback range. The server relays inputs and compares hashes; the pages simulate.
import type { Client } from "@colyseus/core";
import { CreateColyseusServerChannel } from "babylon-continuity/colyseus";
import type { NetServer } from "babylon-continuity/net";
import { hostRange } from "../range/rules.js";
import type { Lease } from "./leases.js";
import { TextOnlyRoom } from "./textOnlyRoom.js";

export class RangeRoom extends TextOnlyRoom {
    /** Four play, and the others watch. */
    public override maxClients = 16;

    private _server!: NetServer;
    private _lease!: Lease;

    /** `lease` comes from matchmaking.ts, and `speed` from main.ts. */
    public override onCreate({ lease, speed }: { lease: Lease; speed: number }) {
        this._server = hostRange(3000, speed);
        this._lease = lease;
        this.roomId = lease.roomId;
        this._server.onIssueObservable.add(({ code, message }) => console.warn(`${lease.world}: ${code}: ${message}`));
        // Other processes unlist the rooms of one that was slow to answer them.
        this.clock.setInterval(() => lease.isHeld && this.listing.save(), 1000);
    }

    public override onJoin(client: Client) {
        const { playerId, isSpectator } = client.auth;
        this.clients
            .filter((other) => other !== client && other.auth.playerId === playerId)
            .forEach((other) => other.send("replaced"));
        const result = this._server.accept(playerId, CreateColyseusServerChannel(this, client), { isSpectator });
        if (!result.ok) {
            throw new Error(result.message);
        }
    }

    /** The last client has left. The next visit starts in the lobby. */
    public override async onDispose() {
        this._server.dispose();
        await this._lease.releaseAsync();
    }
}
