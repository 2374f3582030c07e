export { ContinuityPane } from "./pane.js";
