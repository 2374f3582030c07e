// A seat in a match of `npm run server`.
import { ReadyCheck } from "babylon-continuity";
import { CreateColyseusClientChannel } from "babylon-continuity/colyseus";
import { NetClient } from "babylon-continuity/net";
import { enterRoomAsync, tabToken } from "../server/enterRoom.js";

export class OnlineSeat {
    public readonly lobby = new ReadyCheck();
    public client!: NetClient;
    /** Why there is no connection, if there is none. */
    public problem?: string;
    private _isDone = false;

    /** `onClient` sees the client of each connection. */
    public constructor(
        private readonly _address: string,
        private readonly _options: { world: string; isSpectator: boolean },
        private readonly _onClient: (client: NetClient) => void,
    ) {}

    /** Rejects with the reason. After a drop it connects again by itself. */
    public async connectAsync(): Promise<void> {
        // A seat keeps its role, so a tab watches under another name than it plays.
        const token = tabToken() + (this._options.isSpectator ? " watching" : "");
        const room = await enterRoomAsync(this._address, "range", { ...this._options, token });
        if (this._isDone) {
            return void room.leave();
        }
        room.onMessage("replaced", () => {
            this._isDone = true;
            this.problem = "A copy of this tab has taken your seat. Reload to play here.";
        });
        // With the same lobby, it takes over from the last client, and the match goes on.
        this.client = new NetClient(CreateColyseusClientChannel(room), { checks: [this.lobby] });
        this.client.onDisconnectedObservable.add(() => this._reconnect());
        this.problem = undefined;
        this._onClient(this.client);
    }

    public dispose(): void {
        this._isDone = true;
        this.client.dispose();
    }

    private _reconnect(): void {
        if (!this._isDone) {
            this.problem = "The connection is lost. Trying again…";
            setTimeout(() => this.connectAsync().catch(() => this._reconnect()), 1000);
        }
    }
}
