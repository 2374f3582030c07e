import { Button, ButtonLine, MessageBar, TextInputPropertyLine } from "@babylonjs/inspector";
import { createElement as h, Fragment, type ReactNode, useEffect, useState } from "react";
import { listen } from "../common/listen.js";
import { type Failed, type Result, succeed } from "../common/result.js";
import type { ISlotInfo } from "../common/slotInfo.js";
import { DiffSaves, type IDifference } from "../inspect/diffSaves.js";
import { type ISaveView, ReadSaveAsync } from "../inspect/readSave.js";
import { ViewGame } from "../inspect/viewGame.js";
import type { Continuity } from "../plugin/continuity.js";
import { sealOf } from "./facts.js";
import { Differences } from "./parts.js";

/** How many more slots are shown at a time. */
const PageSize = 10;

/** The slots with their pictures: to save, to load, and to compare with each other or with the running game. */
export function SlotsSection({ game }: { game: Continuity }): ReactNode {
    const { saves } = game;
    const [slots, setSlots] = useState<readonly ISlotInfo[]>([]);
    const [count, setCount] = useState(PageSize);
    const [name, setName] = useState("Inspector");
    const [failure, setFailure] = useState<Failed>();
    /** The slots to compare. One alone is compared with the running game. */
    const [chosen, setChosen] = useState<readonly string[]>([]);
    const [comparison, setComparison] = useState<Result<{ differences: IDifference[] }>>();
    const runAsync = async (call: Promise<Result>): Promise<void> => {
        const result = await call;
        setFailure(result.ok ? undefined : result);
    };

    useEffect(() => {
        let latest: unknown;
        const listAsync = async (): Promise<void> => {
            const listing = (latest = saves.listAsync());
            const result = await listing;
            return listing !== latest ? undefined : result.ok ? setSlots(result.slots) : setFailure(result);
        };
        const listener = listen(saves.onSlotsChangedObservable, () => void listAsync());
        void listAsync();
        return () => listener.dispose();
    }, [saves]);
    useEffect(() => {
        let isCurrent = true;
        setComparison(undefined);
        if (chosen.length > 0) {
            void compareAsync(game, chosen).then((result) => isCurrent && setComparison(result));
        }
        return () => void (isCurrent = false);
    }, [game, chosen]);

    const rowOf = (info: ISlotInfo): ReactNode => {
        const { slot, location, savedAt, byteLength } = info;
        const isChosen = chosen.includes(slot);
        const choose = (): void =>
            setChosen(isChosen ? chosen.filter((each) => each !== slot) : [...chosen.slice(-1), slot]);
        const details = [location, savedAt.toLocaleString(), `${(byteLength / 1000).toFixed(1)} KB`]
            .filter(Boolean)
            .join(" · ");
        const buttons = h(
            "div",
            { style: { display: "flex", flexWrap: "wrap", gap: 4, marginTop: 2 } },
            h(Button, { label: "Load", ariaLabel: `Load ${slot}`, onClick: () => runAsync(saves.loadAsync(slot)) }),
            h(Button, { label: isChosen ? "Comparing" : "Compare", ariaLabel: `Compare ${slot}`, onClick: choose }),
        );
        const text = h(
            "div",
            { style: { overflowWrap: "anywhere" } },
            h("b", null, slot),
            h("div", null, details),
            buttons,
        );
        return h(
            "div",
            { key: slot, style: { display: "flex", gap: 8, padding: "4px 0" } },
            h(Picture, { game, info }),
            text,
        );
    };
    const [first, second = "the running game"] = chosen;
    return h(
        Fragment,
        null,
        h(TextInputPropertyLine, { label: "Slot", value: name, onChange: setName }),
        h(ButtonLine, { label: "Save", onClick: () => runAsync(saves.saveAsync(name)) }),
        failure && h(MessageBar, { intent: "error", title: failure.status, message: failure.message }),
        slots.slice(0, count).map(rowOf),
        slots.length > count && h(ButtonLine, { label: "Show more slots", onClick: () => setCount(count + PageSize) }),
        comparison && h(MessageBar, { intent: "info", message: `From ${first} to ${second}:` }),
        comparison && h(Differences, { result: comparison }),
    );
}

function Picture({ game, info }: { game: Continuity; info: ISlotInfo }): ReactNode {
    const [url, setUrl] = useState<string>();
    useEffect(() => {
        const reading = game.thumbnails.readAsync(info.slot).then((read) => {
            const made = read.ok
                ? URL.createObjectURL(new Blob([read.picture.bytes], { type: read.picture.mimeType }))
                : undefined;
            setUrl(made);
            return made;
        });
        return () => void reading.then((made) => made && URL.revokeObjectURL(made));
    }, [game, info.slot, info.savedAt.getTime()]);
    const style = {
        flex: "none",
        width: 96,
        height: 54,
        objectFit: "cover",
        borderRadius: 4,
        background: "#8883",
    } as const;
    return url ? h("img", { src: url, alt: "", style }) : h("div", { style });
}

async function compareAsync(
    game: Continuity,
    [first, second]: readonly string[],
): Promise<Result<{ differences: IDifference[] }>> {
    const readAsync = async (slot: string): Promise<Result<{ save: ISaveView }>> => {
        const exported = await game.saves.exportAsync(slot);
        return exported.ok ? ReadSaveAsync(exported.bytes, { seal: sealOf(game) }) : exported;
    };
    const before = await readAsync(first);
    const after = second === undefined ? ViewGame(game) : await readAsync(second);
    return !before.ok ? before : !after.ok ? after : succeed({ differences: DiffSaves(before.save, after.save) });
}
