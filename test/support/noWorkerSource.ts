// Node has no web workers, so under Jest nothing runs the picture worker's script.
export default "";
