export type { IMenuControls, MenuCommand } from "./controls.js";
export { type ILoadingOverlayOptions, type ILoadingOverlayStrings, LoadingOverlay } from "./loadingOverlay.js";
export { type ILobbyPanelOptions, LobbyPanel } from "./lobbyPanel.js";
export type { ILobbyPanelStrings } from "./lobbyView.js";
export { type ISlotScreenOptions, SlotScreen } from "./slotScreen.js";
export type { SlotAction } from "./slotState.js";
export type { ISlotScreenStrings } from "./slotStrings.js";
export type { IScreenTheme } from "./theme.js";
