// Our own files import each other as "./name.js", which on disk is "./name.ts".
module.exports = (request, options) => {
    const isOwn = request.startsWith(".") && !options.basedir.includes("node_modules");
    return options.defaultResolver(isOwn ? request.replace(/\.js$/, ".ts") : request, options);
};
