// Our own files import each other as "./name.js", which on disk is "./name.ts".
const sync = (request, options) => {
    const isOwn = request.startsWith(".") && !options.basedir.includes("node_modules");
    return options.defaultResolver(isOwn ? request.replace(/\.js$/, ".ts") : request, options);
};

// Without an async resolver, Jest on Node 22 loads modules along a path that jestRuntime.cjs does not see.
module.exports = { sync, async: async (request, options) => sync(request, options) };
