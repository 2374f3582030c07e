/**
 * The timers that Babylon sets for its own work, each as its delay and its code without comments and white space. They go by the
 * members and texts in Babylon's source, which a minifier keeps. Where a game might use such a name too, the whole code must match.
 */
const EngineTimer = /* @__PURE__ */ new RegExp(
    [
        // Removing an observer, `SetImmediate`, `executeOnceBeforeRender`, `PhysicsHelper`, and `NullEngine`'s textures.
        /^0 \(\)=>\{this\.(_remove|unregisterBeforeRender)\((observer|execFunc|[\w$]{1,2})\);?\}$/,
        /^1 \(\)=>\{[\w$]+=[\w$]+;[\w$]+=\[\];for\(/,
        /^0 .*\._dataFetched\b.*\._(sphere|cylinder)\.dispose\(/,
        /^0 \(\)=>\{onLoad\(texture\);\}$/,
        // Waiting for shaders, textures and the scene.
        /Operationtimedoutaftermaximumretries|\._storeEffectOnSubMeshes\b|\.preWarmCycles;/,
        /^100 .*\.incrementRenderId\(\).*\._checkIsReady\(/,
        // A frame where there is no `requestAnimationFrame`, clicks, a caret, audio, idle workers and `SceneOptimizer`.
        /^16 .{0,20}=>this\._renderLoop\(|\._unTranslatedPointerX\b|bound_delayedSimpleClick|\._blinkIsEven\b/,
        /^every \d+ \(\)=>\{this\.resumeAsync\(\);?\}$|\._soundV2\b|\.workerPromise\.then\(.*\._workerInfos\b/,
        /^2000 \(\)=>\{this\._checkCurrentState\(\);?\}$/,
    ]
        .map(({ source }) => source)
        .join("|"),
);

/** Whether a timer is one of those, and so no part of the game. */
export function isEngineTimer(callback: (...args: never[]) => unknown, delayMs: unknown, repeats: boolean): boolean {
    const code = (callback.name.startsWith("bound ") ? callback.name : String(callback))
        .replace(/\s\/\/.*|\s/g, "")
        // The UMD files of Babylon 8 are ES5, where a variable stands for `this`.
        .replace(/^function\(\)\{([\w$]+\.)?/, (_, self) => (self ? "()=>{this." : "()=>{"));
    return EngineTimer.test(`${repeats ? "every " : ""}${delayMs ?? 0} ${code}`);
}
