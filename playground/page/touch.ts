// A stick and buttons on the screen, for the first player. They show on a device whose main pointer is a finger.
import { find } from "./html.js";

const [controls, stick, knob] = ["#touch", "#stick", "#stick i"].map((selector) => find(selector));

/** The stick's tilt to the right and forward, and the buttons that were tapped since they were last read. */
export const touch = { x: 0, z: 0, tapped: new Set<string>() };

export const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

/** They make room for menus and dialogs, and for the notice of a player who `isHeld`. */
export function showTouchControls(isShown: boolean, isHeld: boolean): void {
    controls.classList.toggle("held", isHeld);
    controls.hidden = !(isShown && isTouchScreen());
    if (controls.hidden) {
        tilt(0, 0);
    }
}

function tilt(x: number, z: number): void {
    const length = Math.max(1, Math.hypot(x, z));
    Object.assign(touch, { x: x / length, z: z / length });
    knob.style.translate = `${touch.x * 60}% ${touch.z * -60}%`;
}

stick.onpointerdown = stick.onpointermove = ({ type, pointerId, clientX, clientY }) => {
    if (type === "pointerdown") {
        stick.setPointerCapture(pointerId);
    }
    if (stick.hasPointerCapture(pointerId)) {
        const { left, top, width } = stick.getBoundingClientRect();
        tilt(((clientX - left) / width - 0.5) * 3, (0.5 - (clientY - top) / width) * 3);
    }
};
stick.onlostpointercapture = () => tilt(0, 0);

for (const button of controls.querySelectorAll("button")) {
    // At the touch itself: a second finger makes no click while the first is on the stick.
    button.onpointerdown = () => touch.tapped.add(button.name);
}
