import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { Free, type IAdapter, type MotionState, Removed, shadow } from "./adapter.js";
import { isOrbitCamera, placeOf } from "./kinds.js";

/** Where Babylon 9 keeps a camera's inertia; Babylon 8 keeps it in the fields that the inputs write. */
interface IMovement {
    movement?: { resetPanVelocity?(): void; resetRotationVelocity?(): void };
}

const adapters = new WeakMap<Camera, CameraAdapter>();

/** The one adapter of a camera. */
export function cameraAdapterOf(camera: Camera): CameraAdapter {
    let adapter = adapters.get(camera);
    if (!adapter) {
        adapters.set(camera, (adapter = new CameraAdapter(camera)));
    }
    return adapter;
}

/** Forgets the movement that a camera has gathered or would coast on with. */
function stopCoasting(camera: Camera): void {
    (camera as TargetCamera).cameraDirection?.setAll(0);
    (camera as IMovement).movement?.resetPanVelocity?.();
    if (isOrbitCamera(camera)) {
        camera.inertialPanningX = camera.inertialPanningY = 0;
    }
}

/** Forgets a camera's movement, turning and zooming. */
export function clearInertia(camera: Camera): void {
    stopCoasting(camera);
    (camera as TargetCamera).cameraRotation?.setAll(0);
    (camera as IMovement).movement?.resetRotationVelocity?.();
    if (isOrbitCamera(camera)) {
        camera.inertialAlphaOffset = camera.inertialBetaOffset = camera.inertialRadiusOffset = 0;
        camera.stopInterpolation();
    }
}

/** A camera's inputs, gravity and inertia, which all act in its `_checkInputs`. */
export class CameraAdapter implements IAdapter {
    private _state = Free;
    private _unshadow?: () => void;

    public constructor(private readonly _camera: Camera) {}

    public setState(state: MotionState): void {
        if (state === this._state) {
            return;
        }
        const camera = this._camera;
        (this._state & Removed ? clearInertia : stopCoasting)(camera);
        if (this._state === Free) {
            const { _checkInputs } = camera;
            this._unshadow = shadow(camera, { _checkInputs: () => this._lookOnly(_checkInputs) });
        } else if (state === Free) {
            this._unshadow?.();
        }
        this._state = state;
    }

    public place(): void {
        // Its position is the node's.
    }

    public writeVelocity(velocity: readonly number[] | null): void {
        if (!velocity) {
            clearInertia(this._camera);
        }
    }

    private _lookOnly(checkInputs: () => void): void {
        const camera = this._camera;
        if (!(this._state & Removed)) {
            const before = placeOf(camera).clone();
            checkInputs.call(camera);
            placeOf(camera).copyFrom(before);
            stopCoasting(camera);
        }
    }
}
