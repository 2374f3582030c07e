/** How many bodies are in the scene's Havok worlds, one for each region. Havok 1.3.10 counts an empty world as -1. */
export function countBodies(scene): number {
    const plugin = scene.getPhysicsEngine().getPhysicsPlugin();
    const havok = plugin._hknp;
    const empty = havok.HP_World_Create()[1];
    const countOf = (world) => havok.HP_World_GetNumBodies(world)[1];
    const count = plugin._worldRegions.reduce((sum, { world }) => sum + countOf(world) - countOf(empty), 0);
    havok.HP_World_Release(empty);
    return count;
}
