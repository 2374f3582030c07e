/** How many bodies are in the scene's Havok world. Havok 1.3.10 counts an empty world as -1. */
export function countBodies(scene): number {
    const plugin = scene.getPhysicsEngine().getPhysicsPlugin();
    const havok = plugin._hknp;
    const empty = havok.HP_World_Create()[1];
    const count = plugin.numBodies - havok.HP_World_GetNumBodies(empty)[1];
    havok.HP_World_Release(empty);
    return count;
}
