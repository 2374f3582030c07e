/** The bundled picture worker as text; the build supplies it. */
declare module "virtual:worker-source" {
    const source: string;
    export default source;
}
