import type { IPointerEvent } from "@babylonjs/core/Events/deviceInputEvents.js";
import { PointerEventTypes, type PointerInfoPre } from "@babylonjs/core/Events/pointerEvents.js";
import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
import type { Nullable } from "@babylonjs/core/types.js";
import { listen } from "../common/listen.js";
import { contains, type IHotspot, type Painter } from "./painter.js";

/** How far a wheel turns for one row, in CSS pixels. */
const WheelStep = 80;
/** How far a finger drags for one row, in layout units. */
const DragStep = 60;
/** How far a press may move and still be a click, in layout units. */
const ClickSlack = 6;

/** Sends the pointer to a painting's hotspots, and keeps it from the game inside that painting's viewport. */
export function watchPointer(
    scene: Scene,
    getPainter: () => Nullable<Painter>,
    scroll?: (rows: number) => void,
): IDisposable {
    const engine = scene.getEngine();
    /** `id` is that of the hotspot to click, until the press becomes a drag. */
    let press: Nullable<{ pointerId: number; id?: string; y: number; drag?: IHotspot["drag"] }> = null;
    let wheelRows = 0;

    const handle = (info: PointerInfoPre): void => {
        const bounds = engine.getInputElementClientRect();
        const painter = info.skipOnPointerObservable ? null : getPainter();
        if (!bounds || !painter) {
            return;
        }
        const { type, event } = info;
        const { pixels, scale } = painter;
        const x = (((event.clientX - bounds.left) / bounds.width) * engine.getRenderWidth(true) - pixels.x) / scale;
        const y = (((event.clientY - bounds.top) / bounds.height) * engine.getRenderHeight(true) - pixels.y) / scale;
        const { pointerId } = event as IPointerEvent;
        const ownPress = press?.pointerId === pointerId ? press : null;
        if (ownPress && type === PointerEventTypes.POINTERUP) {
            press = null;
        }
        // A drag stays with where it began. If the game missed the end of its own, its camera would go on turning.
        if (!ownPress && (!contains(painter.area, x, y) || type === PointerEventTypes.POINTERUP)) {
            return;
        }
        info.skipOnPointerObservable = true;

        const hotspot = painter.hotspots.findLast(({ area }) => contains(area, x, y));
        if (type === PointerEventTypes.POINTERDOWN) {
            press = { pointerId, y, ...(event.button === 0 && { id: hotspot?.id, drag: hotspot?.drag }) };
        } else if (type === PointerEventTypes.POINTERUP && hotspot && hotspot.id === ownPress?.id) {
            hotspot.click();
        } else if (type === PointerEventTypes.POINTERMOVE && ownPress?.drag) {
            if (ownPress.id === undefined || Math.abs(y - ownPress.y) > ClickSlack) {
                ownPress.id = undefined;
                ownPress.drag(y - ownPress.y);
            }
        } else if (type === PointerEventTypes.POINTERMOVE) {
            const rows = ownPress ? Math.trunc((ownPress.y - y) / DragStep) : 0;
            if (ownPress && rows !== 0) {
                press = { pointerId, y: ownPress.y - rows * DragStep };
                scroll?.(rows);
            }
            hotspot?.hover?.();
        } else if (type === PointerEventTypes.POINTERWHEEL) {
            const { deltaY, deltaMode } = event as unknown as WheelEvent;
            event.preventDefault();
            // A touchpad sends many small steps; a wheel that counts lines sends few.
            wheelRows += deltaMode === 0 ? deltaY / WheelStep : Math.sign(deltaY);
            scroll?.(Math.trunc(wheelRows));
            wheelRows %= 1;
        }
    };

    const listener = listen(scene.onPrePointerObservable, handle);
    // The screen that was shown last lies on top, so it hears first.
    scene.onPrePointerObservable.makeObserverTopPriority(scene.onPrePointerObservable.observers.at(-1)!);
    return listener;
}
