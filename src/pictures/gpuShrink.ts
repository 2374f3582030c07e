// Shrinks a frame on the GPU, so that only the picture's own pixels are read back. Only the worker does this: there the
// read stalls nothing, and its WebGL context does not count towards the page's limit.
import type { Nullable } from "@babylonjs/core/types.js";
import type { IPixels } from "./pictureJobs.js";
import type { ISize } from "./region.js";

/** One triangle that covers the viewport. */
const VertexShader = `#version 300 es
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
}`;

/** The mean of the frame under each pixel, from samples of two by two. Its colours are premultiplied, so over black. */
const FragmentShader = `#version 300 es
precision highp float;
uniform sampler2D frame;
uniform vec2 size;
out vec4 color;
void main() {
    vec2 count = ceil(vec2(textureSize(frame, 0)) / size / 2.0);
    vec3 sum = vec3(0);
    for (float y = 0.5; y < count.y; y++) {
        for (float x = 0.5; x < count.x; x++) {
            sum += textureLod(frame, (floor(gl_FragCoord.xy) + vec2(x, y) / count) / size, 0.0).rgb;
        }
    }
    color = vec4(sum / (count.x * count.y), 1);
}`;

interface IShrinker {
    readonly gl: WebGL2RenderingContext;
    readonly program: WebGLProgram;
}

/** Undefined until the first frame, and after a failure. Null in a browser whose workers have no WebGL2. */
let shrinker: Nullable<IShrinker> | undefined;

/** The frame at this size, opaque. Null if the GPU cannot do it now. */
export function shrinkOnGpu(frame: ImageBitmap, { width, height }: ISize): Nullable<IPixels> {
    if (shrinker === undefined) {
        shrinker = createShrinker(width, height);
    }
    if (!shrinker) {
        return null;
    }
    const { gl, program } = shrinker;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, frame);
    gl.uniform2f(gl.getUniformLocation(program, "size"), width, height);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    const data = new Uint8ClampedArray(width * height * 4);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, data);
    gl.deleteTexture(texture);
    if (gl.getError() !== gl.NO_ERROR || gl.isContextLost()) {
        shrinker = undefined;
        return null;
    }
    return { width, height, data };
}

/** A worker serves one game, whose frames all shrink to one size. */
function createShrinker(width: number, height: number): Nullable<IShrinker> {
    const gl = new OffscreenCanvas(width, height).getContext("webgl2", { antialias: false, depth: false });
    if (!gl || gl.isContextLost()) {
        return null;
    }
    const program = gl.createProgram();
    for (const [type, source] of [
        [gl.VERTEX_SHADER, VertexShader],
        [gl.FRAGMENT_SHADER, FragmentShader],
    ] as const) {
        const shader = gl.createShader(type)!;
        gl.shaderSource(shader, source);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    return { gl, program };
}
