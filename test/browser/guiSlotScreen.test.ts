import { expect, test } from "@jest/globals";
import { readFile } from "node:fs/promises";
import { Pad } from "./guiDriver.js";
import { Blue, Red, useGuiGame } from "./guiGame.js";

const start = useGuiGame();
const Screen = "SlotScreen";
const [First, Second] = ["SlotScreen p1", "SlotScreen p2"];
const openOne = "window.menu = new SlotScreen(game); menu.open()";
const openTwo =
    "window.menus = [p1, p2].map((player) => new SlotScreen(game, { player })); menus.forEach((m) => m.open())";

test("with no options it saves and loads by keyboard, and locks the move input while open", async () => {
    const user = await start(`purse.coins = 3; game.saves.location = "Harbour"; ${openOne}`);
    await user.sees(Screen, "No saves yet");
    expect(await user.run("p1.isMoveInputIgnored")).toBe(true);
    await user.press("Enter");
    await user.sees(Screen, "Saved “Save 1”.");
    expect(await user.texts(Screen)).toEqual(
        expect.arrayContaining(["Save 1", "Harbour", expect.stringMatching(/^0:00:\d\d played · \d+ \w+ \d{4}/)]),
    );
    await user.run("purse.coins = 9");
    await user.press("KeyS", "Space");
    await user.until("!menu.isOpen");
    expect(await user.run("[purse.coins, p1.isMoveInputIgnored]")).toEqual([3, false]);
    await user.frames();
    expect(await user.run("pixel(0.5, 0.5)")).toEqual(Red);
});

test("a row shows its picture, its place and its New Game+ cycle", async () => {
    const user = await start(`
        await game.startNewGamePlusAsync({ carry: { players: true }, map: "second" });
        game.thumbnails.setNext({ width: 2, height: 1, data: new Uint8Array([0, 255, 0, 255, 0, 255, 0, 255]) });
        await game.saves.saveAsync("Green");
        new SlotScreen(game, { actions: ["load"] }).open()`);
    await user.sees(Screen, "second · New Game+ 1");
    await user.until(`game.scene.getTextureByName("${Screen}").getControlsByType("Image").some(
        (image) => String(pixel(image.centerX / engine.getRenderWidth(), image.centerY / engine.getRenderHeight())) === "0,255,0")`);
    const texts = await user.texts(Screen);
    expect(
        ["Load", "New save", "Overwrite", "Delete", "Export", "Import"].filter((text) => texts.includes(text)),
    ).toEqual(["Load"]);
});

test("deleting and overwriting ask first, and the answer starts on Cancel", async () => {
    const user = await start(`purse.coins = 1; await game.saves.saveAsync("Old"); purse.coins = 2; ${openOne}`);
    const savedTimes = () =>
        user.run(`game.saves.listAsync().then(({ slots }) => slots.map(({ savedAt }) => +savedAt))`);
    const before = await savedTimes();
    await user.click(Screen, "Old");
    await user.click(Screen, "Overwrite");
    await user.sees(Screen, "Save over “Old”?");
    await user.press("Enter");
    await user.click(Screen, "Delete");
    await user.sees(Screen, "Delete “Old”? This cannot be undone.");
    await user.click(Screen, "Load");
    await user.press("Escape");
    expect(await user.run("[menu.isOpen, purse.coins]")).toEqual([true, 2]);
    expect(await savedTimes()).toEqual(before);

    await user.press("ArrowLeft", "Enter", "ArrowRight", "Enter");
    await user.sees(Screen, "Saved “Old”.");
    expect((await savedTimes())[0]).toBeGreaterThan(before[0]);
    await user.click(Screen, "Delete");
    await user.sees(Screen, "Delete “Old”?");
    await user.click(Screen, "Delete");
    await user.sees(Screen, "Deleted “Old”.");
    expect(await user.run("slots()")).toEqual([]);
});

test("a gamepad works it, and the button that opened it does nothing until pressed again", async () => {
    const user = await start(`pads[1].buttons[0].pressed = true; ${openOne}`);
    await user.frames(5);
    await user.run("pads[1].buttons[0].pressed = false; nextFrames(1)");
    expect(await user.run("game.saves.flushAsync().then(slots)")).toEqual([]);
    await user.pad(1, Pad.A);
    await user.sees(Screen, "Saved “Save 1”.");
    await user.pad(1, Pad.Down);
    await user.run("pads[1].axes[0] = 1; nextFrames(1).then(() => (pads[1].axes[0] = 0, nextFrames(1)))");
    await user.sees(Screen, "(A) to choose · (B) to go back");
    await user.pad(1, Pad.Right, Pad.A, Pad.Left, Pad.A);
    await user.sees(Screen, "Deleted “Save 1”.");
    await user.pad(1, Pad.B);
    expect(await user.run("menu.isOpen")).toBe(false);
});

test("the game's own key opens and closes it, and a text field keeps its keys", async () => {
    const user = await start(`
        window.menu = new SlotScreen(game);
        window.closings = 0;
        menu.onClosedObservable.add(() => closings++);
        document.onkeydown = (event) => void (event.code === "Escape" && menu.open())`);
    await user.press("Escape");
    expect(await user.run("menu.isOpen")).toBe(true);
    await user.run(`document.body.appendChild(document.createElement("input")).focus()`);
    await user.page.keyboard.type("a s");
    expect(await user.page.inputValue("input")).toBe("a s");
    await user.run("document.activeElement.remove()");
    await user.press("Escape");
    expect(await user.run("[menu.isOpen, closings]")).toEqual([false, 1]);
});

test.each([
    ["beside", undefined, [0.75, 0.5]],
    ["stacked", { width: 400, height: 440, deviceScaleFactor: 1.5 }, [0.5, 0.75]],
])(
    "in %s split screen it stays in its player's viewport, and takes clicks only there",
    async (layout, context, other) => {
        const user = await start(
            `engine.setHardwareScalingLevel(1 / devicePixelRatio);
        window.downs = 0;
        scene.onPointerObservable.add(() => downs++, 1);
        window.menus = [p1, p2].map((player) => new SlotScreen(game, { player }));
        menus[0].open()`,
            { layout, context },
        );
        await user.until("pixel(0.01, 0.01)[0] < 200");
        expect(await user.run(`pixel(${other})`)).toEqual(Blue);
        expect(await user.run("[p1.isMoveInputIgnored, p2.isMoveInputIgnored]")).toEqual([true, false]);
        await user.run("menus[0].close(); menus[1].open()");
        await user.click(Second, "Save");
        await user.sees(Second, "Saved “Save 1”.");
        expect(await user.run("[downs, pixel(0.25, 0.25)]")).toEqual([0, Red]);
        await user.page.mouse.click(100, 100);
        expect(await user.run("downs")).toBe(1);
        await user.click(Second, "Close");
        expect(await user.run("menus[1].isOpen")).toBe(false);
    },
);

test("two players who save at once get a slot each, with their own picture and no menu in it", async () => {
    const user = await start(openTwo, { layout: "beside" });
    await user.sees(Second, "No saves yet");
    await user.run(
        `["Space", "Enter"].forEach((code) => document.body.dispatchEvent(new KeyboardEvent("keydown", { code })))`,
    );
    await user.sees(First, "Saved “Save 1”.");
    await user.sees(Second, "Saved “Save 2”.");
    await user.run(`game.saves.saveAsync("While open", { thumbnail: p2 })`);
    const colors = await user.run(`Promise.all(["Save 1", "Save 2", "While open"].map(pictureColors))`);
    expect(colors).toEqual([
        [Red, Red],
        [Blue, Blue],
        [Blue, Blue],
    ]);
});

test("each of two open screens hears only its own keys and gamepad, and sees what the other deletes", async () => {
    const user = await start(`await game.saves.saveAsync("Shared"); ${openTwo}`, { layout: "beside" });
    await user.sees(First, "Shared");
    await user.sees(Second, "Shared");
    await user.press("ArrowDown");
    await user.sees(Second, "Overwrite");
    expect(await user.texts(First)).not.toContain("Overwrite");
    await user.pad(0, Pad.Down, Pad.Right, Pad.Right, Pad.A);
    await user.sees(First, "Delete “Shared”?");
    await user.press("KeyD", "Space");
    await user.sees(Second, "No saves yet");
    await user.press("Backspace");
    expect(await user.run("menus.map((menu) => menu.isOpen)")).toEqual([true, false]);
});

test("a save has the picture from when its menu opened", async () => {
    const user = await start(openOne);
    await user.until(`game.scene.getTextureByName("${Screen}").getControlsByType("Image").length === 1`);
    await user.run("p1.camera.position.x = 100; nextFrames(2)");
    await user.click(Screen, "Save");
    await user.sees(Screen, "Saved");
    expect(await user.run(`pictureColors("Save 1")`)).toEqual([Red, Red]);
});

test("an exported file imports into a clean profile under its own name, and never over another save", async () => {
    const user = await start(`purse.coins = 7; await game.saves.saveAsync("Zoë's 1.5 run"); ${openOne}`);
    await user.click(Screen, "Zoë's 1.5 run");
    const [download] = await Promise.all([user.page.waitForEvent("download"), user.click(Screen, "Export")]);
    expect(download.suggestedFilename()).toBe("Zoë's 1.5 run.save");
    const file = { name: download.suggestedFilename(), mimeType: "", buffer: await readFile(await download.path()) };

    const other = await start(openOne, { context: {} });
    const bringIn = async (file) => {
        const [dialog] = await Promise.all([other.page.waitForEvent("filechooser"), other.click(Screen, "Import")]);
        await dialog.setFiles(file);
    };
    await bringIn({ ...file, buffer: Buffer.alloc(0) });
    await other.sees(Screen, "empty");
    await bringIn(file);
    await other.sees(Screen, "Imported “Zoë's 1.5 run”.");
    await bringIn(file);
    await other.sees(Screen, "Imported “Zoë's 1.5 run (2)”.");
    await other.click(Screen, "Load");
    await other.until("purse.coins === 7");
});

test("failures are told in words, and the screen stays open", async () => {
    const user = await start(
        `await game.saves.saveAsync("Torn"); window.block = game.saves.block("a boss fight"); ${openOne}`,
    );
    await user.click(Screen, "Save");
    await user.sees(Screen, "a boss fight");
    await user.run(
        `block.dispose(); store.createAsync = () => Promise.reject(new DOMException("", "QuotaExceededError")); 0`,
    );
    await user.click(Screen, "Save");
    await user.sees(Screen, "There is no room left.");
    await user.run(`const read = store.readAsync.bind(store);
        store.readAsync = async (key, max) => (max ? read(key, max) : (await read(key)).slice(0, -3)); 0`);
    await user.click(Screen, "Torn");
    await user.click(Screen, "Load");
    await user.sees(Screen, "That save is damaged");
    expect(await user.run("menu.isOpen")).toBe(true);
    await user.click(Screen, "New save");
    await user.sees(Screen, "Space to choose");
});

test("many slots scroll by wheel, drag and key, and long names are cut short", async () => {
    const user = await start(
        `for (let n = 0; n < 60; n++) await game.saves.saveAsync("Slot " + n);
        await game.saves.saveAsync("<b>Long</b>\\n" + "é".repeat(110)); ${openOne}`,
        { thumbnails: { kinds: [] } },
    );
    const [x, y] = await user.sees(Screen, "<b>Long</b>").then(() => user.find(Screen, "No picture"));
    const long = await user.run(`blocksOf("${Screen}").filter(({ text }) => text.startsWith("<b>Long</b>"))
        .map((block) => [block.lines.length, block.lines[0].text.at(-1), block.lines[0].width <= block.widthInPixels])`);
    expect(long).toEqual([[1, "…", true]]);
    expect(await user.texts(Screen)).not.toContain("Slot 50");
    await user.page.mouse.move(x, y);
    await user.page.mouse.wheel(0, 800);
    await user.sees(Screen, "Slot 50");
    await user.page.mouse.down();
    await user.page.mouse.move(x, y - 190, { steps: 4 });
    await user.page.mouse.up();
    await user.sees(Screen, "Slot 47");
    await user.run("menu.close(); menu.open()");
    await user.sees(Screen, "<b>Long</b>");
    await user.press("ArrowUp");
    await user.sees(Screen, "Slot 0");
});

test("every word and colour can be replaced, and so can the keys", async () => {
    const user = await start(`
        game.saves.location = "#location";
        await game.saves.saveAsync("x");
        const words = ["title", "save", "saveAs", "import", "close", "newSave", "latest"].map((key) => [key, "#" + key]);
        const functions = ["newSlotName", "name", "kind", "place", "time", "hint"].map((key) => [key, (n) => "#" + key]);
        window.menu = new SlotScreen(game, {
            strings: Object.fromEntries([...words, ...functions]),
            theme: { backdrop: "#00ff00" },
            controls: { keys: { back: ["KeyQ"] }, gamepad: "none" },
        });
        menu.open()`);
    await user.sees(Screen, "#time");
    expect((await user.texts(Screen)).filter((text) => !text.startsWith("#"))).toEqual([]);
    await user.until(`String(pixel(0.01, 0.01)) === "0,255,0"`);
    await user.press("Escape");
    await user.pad(0, Pad.B);
    expect(await user.run("menu.isOpen")).toBe(true);
    await user.press("KeyQ");
    expect(await user.run("menu.isOpen")).toBe(false);
});

test("a bad option is refused by name", async () => {
    const user = await start("");
    const errorOf = (call) => user.run(`try { ${call}; "no error" } catch (error) { error.message }`);
    expect(await errorOf("new SlotScreen(scene)")).toMatch(/^game must be a Continuity/);
    expect(await errorOf(`new SlotScreen(game, { player: "p1" })`)).toMatch(/^player must be a local player/);
    expect(await errorOf(`new SlotScreen(game, { actions: ["copy"] })`)).toMatch(/actions.*"copy"/);
    expect(await errorOf(`new SlotScreen(game, { strings: { titel: "x" } })`)).toMatch(/strings.*"titel"/);
    expect(await errorOf(`new SlotScreen(game, { controls: { keys: { up: "KeyW" } } })`)).toMatch(/^controls.keys.up/);
    expect(await errorOf(`new LoadingOverlay(game, { worldShare: 15 })`)).toMatch(/^worldShare must be/);
    expect(await errorOf(`new LobbyPanel(game)`)).toMatch(/^check must be a ReadyCheck/);
});

test("a map change closes it, and it opens again in the map's own scene", async () => {
    const user = await start(`window.menu = new SlotScreen(game, { player: p2 }); menu.open()`, { layout: "beside" });
    for (let visit = 0; visit < 2; visit++) {
        await user.run(`game.world.travelAsync("own")`);
        expect(await user.run("[menu.isOpen, game.scene === scene]")).toEqual([false, false]);
        await user.run("game.scene.whenReadyAsync().then(() => menu.open())");
        await user.click(Second, "Save");
        await user.sees(Second, `Saved “Save ${visit + 1}”.`);
    }
    expect(await user.run(`pictureColors("Save 2")`)).toEqual([Blue, Blue]);
});

test("it leaves nothing behind when closed, when its player goes and when the game goes", async () => {
    const user = await start(
        `window.count = () => [scene.layers.length, scene.textures.length, engine.getLoadedTexturesCache().length,
            ...[scene.onAfterRenderObservable, scene.onPrePointerObservable, scene.onBeforeCameraRenderObservable]
                .map(({ observers }) => observers.length)].join();
        window.before = count(); ${openTwo}`,
        { layout: "beside" },
    );
    await user.sees(Second, "No saves yet");
    await user.run(`game.players.remove("p2"); menus[1].open()`);
    expect(await user.run("menus.map((menu) => menu.isOpen)")).toEqual([true, false]);
    await user.run("game.dispose(); menus[0].open()");
    await user.until("count() === before");
    const isHeard = `document.body.dispatchEvent(new KeyboardEvent("keydown", { code: "Space", cancelable: true }))`;
    expect(await user.run(`[menus[0].isOpen, !${isHeard}]`)).toEqual([false, false]);
});

test("one press too many after a delete asks again, and loads nothing", async () => {
    const user = await start(`for (const slot of ["A", "B"]) await game.saves.saveAsync(slot); ${openOne}`);
    await user.click(Screen, "B");
    await user.press("ArrowRight", "ArrowRight", "Enter", "ArrowRight", "Enter");
    await user.sees(Screen, "Deleted “B”.");
    await user.press("Enter");
    await user.sees(Screen, "Delete “A”?");
});

test("one click too many on Save loads nothing", async () => {
    const user = await start(openOne);
    const place = await user.find(Screen, "Save");
    for (const slot of ["Save 1", "Save 2"]) {
        await user.page.mouse.click(...place);
        await user.sees(Screen, `Saved “${slot}”.`);
    }
});

test("a double click on Delete deletes nothing, also where the buttons are in the middle of a small screen", async () => {
    const user = await start(`await game.saves.saveAsync("Old"); ${openOne}`, { context: { width: 350, height: 380 } });
    await user.sees(Screen, "Save 1");
    await user.press("ArrowDown");
    await user.page.mouse.dblclick(...(await user.find(Screen, "Delete")));
    await user.sees(Screen, "Delete “Old”?");
});

test("a finger works it", async () => {
    const user = await start(openOne, { context: { hasTouch: true } });
    await user.page.touchscreen.tap(...(await user.find(Screen, "Save")));
    await user.sees(Screen, "Saved “Save 1”.");
});

test("the scrollbar's thumb follows a drag, down and back", async () => {
    const user = await start(`for (let n = 1; n <= 7; n++) await game.saves.saveAsync("Slot " + n); ${openOne}`);
    await user.sees(Screen, "Slot 7");
    await user.frames();
    const [x, y] = await user.run(`{
        const thumb = scene.getTextureByName("${Screen}").getControlsByType("Rectangle").findLast((box) => box.widthInPixels === 8);
        [30 + thumb.centerX, 20 + thumb.centerY] }`);
    await user.page.mouse.move(x, y);
    await user.page.mouse.down();
    await user.page.mouse.move(x - 40, y + 200, { steps: 3 });
    await user.sees(Screen, "Slot 1");
    await user.page.mouse.move(x, y, { steps: 3 });
    await user.page.mouse.up();
    await user.sees(Screen, "New save");
});

test("an open screen hands keys and gamepad to a player who joins, and takes them back when it leaves", async () => {
    const user = await start(`await game.saves.saveAsync("Old");
        window.menu = new SlotScreen(game, { player: p1 }); menu.open()`);
    await user.sees(First, "Old");
    await user.run(`game.players.add({ id: "p2" }); 0`);
    await user.press("ArrowDown", "Enter");
    await user.pad(1, Pad.Down, Pad.A);
    expect(await user.run("slots().then((names) => [names, menu.isOpen])")).toEqual([["Old"], true]);
    expect(await user.texts(First)).not.toContain("Load");

    await user.run(`pads[1].buttons[${Pad.A}].pressed = true; nextFrames(1).then(() => game.players.remove("p2"))`);
    await user.frames();
    await user.run(`pads[1].buttons[${Pad.A}].pressed = false`);
    await user.press("ArrowDown");
    await user.sees(First, "Load");
    expect(await user.run("slots()")).toEqual(["Old"]);
});

test("a screen for everyone locks a player who joins while it is open", async () => {
    const user = await start(`${openOne}; window.late = game.players.add({ id: "late" })`);
    expect(await user.run("[late.isMoveInputIgnored, (menu.close(), late.isMoveInputIgnored)]")).toEqual([true, false]);
});

test("a device with no standard mapping steers it only when the game names that device", async () => {
    const user = await start(`await game.saves.saveAsync("Old"); ${openOne}`);
    await user.sees(Screen, "Old");
    const restPedal = `Object.assign(pads[1], { mapping: "", axes: [0, 1, -1] }); nextFrames(2)`;
    const unplug = `Object.assign(pads[1], { mapping: "standard", axes: [0, 0, 0, 0] }); nextFrames(2)`;
    await user.run(restPedal);
    expect(await user.texts(Screen)).not.toContain("Load");
    await user.run(unplug);
    await user.run("menu.close(); new SlotScreen(game, { controls: { gamepad: 1 } }).open()");
    await user.sees(Screen, "Old");
    await user.run(`${restPedal}.then(() => { ${unplug} })`);
    await user.sees(Screen, "Load");
});

test("a player names a save and renames it, and neither the menu nor the game hears the typing", async () => {
    const user = await start(`await game.saves.saveAsync("Taken"); ${openOne};
        window.heard = []; document.onkeydown = (event) => void heard.push(event.code)`);
    const { keyboard } = user.page;
    await user.sees(Screen, "Taken");
    await user.press("ArrowRight");
    // Held down, the key repeats into the dialog that it has opened.
    await keyboard.down("Space");
    await keyboard.down("Space");
    await keyboard.up("Space");
    expect(await user.page.getByLabel("Name of the save").inputValue()).toBe("Save 1");
    await keyboard.type(" <b>Zoe\u0308</b> was a/d 🎮 ");
    await user.press("Enter");
    const name = "<b>Zoë</b> was a/d 🎮";
    await user.sees(Screen, `Saved “${name}”.`);

    await user.click(Screen, name);
    await user.click(Screen, "Rename");
    for (const [typed, problem] of [
        ["Taken ", "Another save has that name."],
        ["  ", "Type a name of 1 to 128 characters."],
        ["x".repeat(129), "Type a name of 1 to 128 characters."],
    ]) {
        await user.page.fill("dialog input", typed);
        await user.press("Enter");
        expect(await user.page.getByRole("alert").textContent()).toBe(problem);
    }
    await user.press("Escape");
    await user.until("!document.querySelector('dialog')");
    await user.press("Enter");
    await keyboard.type("Boss");
    await user.press("Enter");
    await user.sees(Screen, "Renamed to “Boss”.");
    expect(await user.run("slots().then((names) => [names, heard])")).toEqual([["Boss", "Taken"], []]);

    // One press too many asks again and loads nothing. A gamepad cancels, and the dialog goes with its menu.
    await user.press("Enter");
    await user.pad(0, Pad.B);
    expect(await user.run("[menu.isOpen, !!document.querySelector('dialog')]")).toEqual([true, false]);
    await user.pad(0, Pad.A);
    expect(
        await user.run("[!!document.querySelector('dialog'), (menu.close(), !!document.querySelector('dialog'))]"),
    ).toEqual([true, false]);
});

test("it marks the save for Continue, and shows both saves of a conflict with their play times", async () => {
    const user = await start(
        `await saveInConflict("Run"); await game.saves.saveAsync("Settings", { scope: { players: true } });
        new SlotScreen(game, { actions: ["load"] }).open()`,
        { context: { height: 600 } },
    );
    await user.click(Screen, "Run");
    await user.sees(Screen, "Two tabs or devices saved.");
    const texts = await user.texts(Screen);
    expect(texts.filter((text) => /Continue|Conflict|^Settings|^Run/.test(text))).toEqual([
        "Settings",
        "Continue · Conflict",
        "Run",
        "Conflict",
        expect.stringMatching(/^Run \(conflict/),
    ]);
    expect(texts.at(-1)).toMatch(/This save has 0:01:0\d played, the other 0:00:0\d\.$/);
});

test.each([320, 390])("at %d px nothing is cut short or tiny, and a finger names a save", async (width) => {
    // The page keeps 30 px to the left of the canvas.
    const context = { width: width + 30, height: 590, hasTouch: true, locale: "en-US" };
    const user = await start(
        `await game.startNewGamePlusAsync({ carry: { players: true }, map: "second" });
        await saveInConflict("Run"); await game.saves.autosaveAsync(); ${openOne}`,
        { context },
    );
    const tap = async (text) => user.page.touchscreen.tap(...(await user.find(Screen, text)));
    await tap("Save as…");
    await user.page.keyboard.insertText("Mine");
    await user.page.getByRole("button", { name: "Save" }).tap();
    await user.sees(Screen, "Saved “Mine”.");
    await tap("Mine");
    await user.find(Screen, "Rename");
    expect(await user.run(`unreadable("${Screen}")`)).toEqual([]);
    expect((await user.texts(Screen)).join()).toMatch(/\d:\d\d\s[AP]M,New Game\+ 1/);
});

test("a name can be typed while the canvas is fullscreen", async () => {
    const user = await start(openOne, { context: {} });
    await user.run(`document.querySelector("canvas").requestFullscreen()`);
    await user.sees(Screen, "Save 1");
    await user.press("ArrowRight", "Enter");
    await user.page.keyboard.type("Full");
    await user.page.getByRole("button", { name: "Save" }).click();
    await user.sees(Screen, "Saved “Full”.");
});

test("it releases the pointer, also from a game that locks it again", async () => {
    const user = await start(
        `window.menu = new SlotScreen(game);
        const canvas = document.querySelector("canvas");
        canvas.onclick = () => (window.locking = canvas.requestPointerLock())`,
        { context: {} },
    );
    await user.page.locator("canvas").click();
    await user.until("document.pointerLockElement !== null");
    await user.run("menu.open()");
    await user.until("document.pointerLockElement === null");
    await user.click(Screen, "Save");
    await user.sees(Screen, "Saved “Save 1”.");
    await user.run("locking");
    await user.until("document.pointerLockElement === null");
});

test("the name dialog stays on the screen when a phone turns", async () => {
    const user = await start(openOne, { context: { width: 640, height: 320 } });
    await user.click(Screen, "Save as…");
    for (const [width, height] of [
        [320, 640],
        [640, 200],
    ]) {
        await user.page.setViewportSize({ width, height });
        await user.frames();
        const box = (await user.page.getByRole("dialog").boundingBox())!;
        expect([box.x >= 0, box.y >= 0, box.x + box.width <= width, box.y + box.height <= height]).not.toContain(false);
    }
});

test("in split screen a player spells a name with their own keys, and the other keeps theirs", async () => {
    const user = await start(
        `new SlotScreen(game, { player: game.players.get("p2") }).open();
        window.heard = []; document.onkeydown = (event) => void heard.push(event.code)`,
        { layout: "beside", context: { width: 900, height: 500 } },
    );
    const screen = "SlotScreen p2";
    await user.sees(screen, "Save 1");
    await user.press("ArrowRight", "Enter");
    // Down from the Save button wraps to the digit 0, and the letter j is below that.
    await user.press("KeyW", "ArrowDown", "ArrowDown", "Enter", "Space", "ArrowRight", "Enter", "Escape");
    expect(await user.page.getByRole("textbox").inputValue()).toBe("Ja");
    await user.page.getByText("m", { exact: true }).click();
    await user.press("ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "KeyA", "Enter");
    await user.sees(screen, "Saved “Jam”.");
    expect(await user.run("heard")).toEqual(["KeyW", "Space", "Escape", "KeyA"]);

    // A click into the field takes the whole keyboard.
    await user.click(screen, "Save as…");
    await user.page.getByRole("textbox").click({ clickCount: 3 });
    await user.page.keyboard.type("Swan\n");
    await user.sees(screen, "Saved “Swan”.");
    expect(await user.run("heard.length")).toBe(4);
});
