import type { ArcRotateCamera } from "@babylonjs/core/Cameras/arcRotateCamera.js";
import type { Camera } from "@babylonjs/core/Cameras/camera.js";
import type { TargetCamera } from "@babylonjs/core/Cameras/targetCamera.js";
import { listen } from "../common/listen.js";
import { Free, type IAdapter, type MotionState, Removed, shadow } from "./adapter.js";
import { wrapInputs } from "./internals.js";
import { isGlobeCamera, isOrbitCamera, placeOf } from "./kinds.js";

/** Where Babylon 9 keeps a camera's inertia; Babylon 8 keeps it in the fields that the inputs write. */
interface IMovement {
    movement?: { resetPanVelocity?(): void; resetRotationVelocity?(): void; resetZoomVelocity?(): void };
}

const jumping = new WeakSet<Camera>();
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
    (camera as IMovement).movement?.resetZoomVelocity?.();
    if (isOrbitCamera(camera)) {
        camera.inertialAlphaOffset = camera.inertialBetaOffset = camera.inertialRadiusOffset = 0;
        camera.stopInterpolation();
    }
}

/**
 * An orbit camera with collisions sweeps from where it was, and takes its angles and radius from what it hits on the
 * way. This lets it jump instead until the next frame has been drawn, by when the game has moved its target too.
 */
export function skipSweep(camera: ArcRotateCamera): void {
    if (!camera.checkCollisions || jumping.has(camera)) {
        return;
    }
    jumping.add(camera);
    const { getViewMatrix } = camera;
    const unshadow = shadow(camera, {
        getViewMatrix: (force) => {
            const { checkCollisions } = camera;
            camera.checkCollisions = false;
            const matrix = getViewMatrix.call(camera, force);
            camera.checkCollisions = checkCollisions;
            return matrix;
        },
    });
    const scene = camera.getScene();
    const frameId = scene.getFrameId();
    const listener = listen(scene.onAfterRenderObservable, () => {
        if (scene.getFrameId() > frameId) {
            camera.getViewMatrix();
            listener.dispose();
            unshadow();
            jumping.delete(camera);
        }
    });
}

/** A camera's inputs, gravity and inertia, which all act in one call. */
class CameraAdapter implements IAdapter {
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
            this._unshadow = wrapInputs(camera, (checkInputs) => this._lookOnly(checkInputs));
        } else if (state === Free) {
            this._unshadow?.();
        }
        this._state = state;
    }

    public place(): void {
        const camera = this._camera;
        if (isGlobeCamera(camera)) {
            // Only the setter works out its position anew.
            camera.center = placeOf(camera);
        }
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
            checkInputs();
            placeOf(camera).copyFrom(before);
            this.place();
            stopCoasting(camera);
        }
    }
}
