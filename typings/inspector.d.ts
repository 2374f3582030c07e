/**
 * What the pane uses of Babylon's Inspector. The package is too large to install for every checkout, and its own
 * declarations lead to one that is not published. test/inspector runs the pane on the real one.
 */
declare module "@babylonjs/inspector" {
    import type { Observable } from "@babylonjs/core/Misc/observable.js";
    import type { IDisposable, Scene } from "@babylonjs/core/scene.js";
    import type { ComponentType, FunctionComponent, ReactNode } from "react";

    export interface ServiceDefinition {
        friendlyName: string;
        consumes: symbol[];
        factory(...services: never[]): IDisposable;
    }
    export interface IShellService {
        readonly sidePanes: readonly { readonly key: string; select(): void }[];
        addSidePane(pane: {
            key: string;
            title: string;
            icon: ComponentType;
            content: ComponentType;
            horizontalLocation: "left" | "right";
            verticalLocation: "top" | "bottom";
            order: number;
            teachingMoment: false;
        }): IDisposable;
    }
    export interface ISceneContext {
        readonly currentScene: Scene | null;
        readonly currentSceneObservable: Observable<Scene | null>;
    }
    export interface ISelectionService {
        readonly selectedEntity: object | null;
        readonly onSelectedEntityChanged: Observable<void>;
    }
    export const ShellServiceIdentity: symbol, SceneContextIdentity: symbol, SelectionServiceIdentity: symbol;

    export function ShowInspector(
        scene: Scene,
        options: {
            serviceDefinitions: ServiceDefinition[];
            layoutMode?: "inline" | "overlay";
            containerElement?: HTMLElement;
            disableTeachingMoments?: boolean;
        },
    ): { dispose(): Promise<void>; readonly isDisposed: boolean };
    /** Reads again when one of the observables fires. `read` must keep its identity between renders. */
    export function useObservableState<T>(read: () => T, ...observables: object[]): T;

    export const Accordion: FunctionComponent<{ children?: ReactNode }>;
    export const AccordionSection: FunctionComponent<{
        title: string;
        collapseByDefault?: boolean;
        children?: ReactNode;
    }>;
    export const Button: FunctionComponent<{
        label: string;
        ariaLabel?: string;
        disabled?: boolean;
        onClick(): unknown;
    }>;
    export const ButtonLine: FunctionComponent<{ label: string; disabled?: boolean; onClick(): unknown }>;
    export const MessageBar: FunctionComponent<{
        title?: string;
        message: string;
        intent: "info" | "success" | "warning" | "error";
    }>;
    export const TextInputPropertyLine: FunctionComponent<{
        label: string;
        value: string;
        onChange(value: string): void;
    }>;
}
