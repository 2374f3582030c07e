// Jest reads every module anew for each test file. With this runtime a process reads each file of a library once.
const { default: Runtime } = require("jest-runtime");

const librarySources = new Map();

class Sources extends Map {
    get(path) {
        return librarySources.get(path) ?? super.get(path);
    }

    set(path, source) {
        return path.includes("node_modules") ? librarySources.set(path, source) : super.set(path, source);
    }
}

module.exports = class extends Runtime {
    constructor(config, environment, resolver, transformer, sources, ...rest) {
        super(config, environment, resolver, transformer, new Sources(sources), ...rest);
    }
};
