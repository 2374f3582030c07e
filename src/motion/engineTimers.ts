/**
 * The timers that Babylon sets for its own work, each as its delay and its code without comments and white space. They go by the
 * members and texts in Babylon's source, which a minifier keeps.
 */
const EngineTimer = /* @__PURE__ */ new RegExp(
    [
        // Removing an observer, `SetImmediate`, `executeOnceBeforeRender`, `PhysicsHelper`, and `NullEngine`'s textures.
        /^0 \(\)=>\{?this\.(_remove|unregisterBeforeRender)\([\w$]+\);?\}?$/,
        /^1 \(\)=>\{[\w$]+=[\w$]+;[\w$]+=\[\];for\(/,
        /^0 .*\._dataFetched\b/,
        /^0 \(\)=>\{onLoad\(texture\);\}$/,
        // Waiting for shaders, textures and the scene.
        /Operationtimedoutaftermaximumretries|\._storeEffectOnSubMeshes\b|\._checkIsReady\(|\.preWarmCycles;/,
        // A frame where there is no `requestAnimationFrame`, clicks, a caret, audio, idle workers and `SceneOptimizer`.
        /^16 .{0,20}=>this\._renderLoop\(|\._unTranslatedPointerX\b|bound_delayedSimpleClick|\._blinkIsEven\b/,
        /\{this\.resumeAsync\(\);?\}$|\._soundV2\b|\.workerPromise\.then\(|this\._checkCurrentState\(\)/,
    ]
        .map(({ source }) => source)
        .join("|"),
);

/** Whether a timer is one of those, and so no part of the game. */
export function isEngineTimer(callback: (...args: never[]) => unknown, delayMs: unknown): boolean {
    const code = callback.name.startsWith("bound ") ? callback.name : String(callback);
    return EngineTimer.test(`${delayMs ?? 0} ${code.replace(/\s\/\/.*|\s/g, "")}`);
}
