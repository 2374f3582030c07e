/** The element of index.html that `selector` names. */
export function find<T extends HTMLElement>(selector: string, root: ParentNode = document): T {
    return root.querySelector<T>(selector)!;
}

export const canvas = find<HTMLCanvasElement>("canvas");
