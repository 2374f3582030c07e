// Writes PNG and JPEG files of every legal kind, and reads PNGs strictly, with none of the library's code.
import CRC32 from "crc-32";
import { deflateSync, inflateSync } from "node:zlib";

const signature = Buffer.from("89504e470d0a1a0a", "hex");
const channelsOf = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 };
const adam7 = ["0088", "4088", "0448", "2044", "0224", "1022", "0112"].map((pass) => [...pass].map(Number));

const u16 = (value) => [value >> 8, value & 255];
const u32 = (value) => [...u16(value >>> 16), ...u16(value & 0xffff)];
const bytesOf = (bits: string, fill) => bits.match(/.{1,8}/g)!.map((byte) => parseInt(byte.padEnd(8, fill), 2));

export function chunk(type, body: any = []) {
    const named = Buffer.concat([Buffer.from(type), Buffer.from(body)]);
    return Buffer.from([...u32(named.length - 4), ...named, ...u32(CRC32.buf(named))]);
}

/** An EXIF block that holds only an orientation. */
function exif(orientation, isLittleEndian) {
    const ordered = (bytes) => (isLittleEndian ? bytes.reverse() : bytes);
    const fields = [u16(42), u32(8), u16(1), u16(0x112), u16(3), u32(1), u16(orientation), u16(0), u32(0)];
    return [...Buffer.from(isLittleEndian ? "II" : "MM"), ...fields.flatMap(ordered)];
}

/** Every test file is white in its top left quarter as stored, and black elsewhere. */
const isWhite = (x, y, width, height) => x < width / 2 && y < height / 2;

export function png({ width = 32, height = 16, colorType = 2, depth = 8, isInterlaced = false, orientation = 0 } = {}) {
    const rows: number[] = [];
    for (const [left, top, stepX, stepY] of isInterlaced ? adam7 : [[0, 0, 1, 1]]) {
        for (let y = top; y < height && left < width; y += stepY) {
            let bits = "";
            for (let x = left; x < width; x += stepX) {
                const bit = isWhite(x, y, width, height) ? "1" : "0";
                const color = colorType === 3 ? bit.padStart(depth, "0") : bit.repeat(depth * (colorType & 2 ? 3 : 1));
                bits += color + (colorType & 4 ? "1".repeat(depth) : "");
            }
            rows.push(0, ...bytesOf(bits, "0"));
        }
    }
    const pixels = deflateSync(Buffer.from(rows));
    const chunks = [
        chunk("IHDR", [...u32(width), ...u32(height), depth, colorType, 0, 0, +isInterlaced]),
        ...(orientation ? [chunk("eXIf", exif(orientation, orientation % 2))] : []),
        ...(colorType === 3 ? [chunk("PLTE", [0, 0, 0, 255, 255, 255])] : []),
        chunk("IDAT", pixels.subarray(0, 3)),
        chunk("IDAT", pixels.subarray(3)),
        chunk("IEND"),
    ];
    return new Uint8Array(Buffer.concat([signature, ...chunks]));
}

/** A JPEG of flat 8 by 8 blocks, which need no cosine transform. */
export function jpeg(options: any = {}) {
    const { width = 32, height = 16, components = 3, isProgressive = false, orientation = 0, preview = [] } = options;
    const { hasRestarts = false, frame = isProgressive ? 0xc2 : 0xc0, precision = 8 } = options;
    const segment = (marker, body) => [0xff, marker, ...u16(body.length + 2), ...body];
    const ids = [1, 2, 3].slice(0, components);
    const [columns, rows] = [Math.ceil(width / 8), Math.ceil(height / 8)];

    const scan = (scanIds, first, last) => {
        const runs = [""];
        for (let block = 0, previous = 0; block < columns * rows; block++) {
            if (hasRestarts && block > 0) {
                runs.push("");
                previous = 0;
            }
            const level = isWhite((block % columns) * 8, Math.floor(block / columns) * 8, width, height) ? 127 : -128;
            for (const id of scanIds) {
                const step = id === 1 ? level - previous : 0;
                const size = 32 - Math.clz32(Math.abs(step));
                const value = size ? (step < 0 ? step + 2 ** size - 1 : step).toString(2).padStart(size, "0") : "";
                runs[runs.length - 1] += (first ? "" : size.toString(2).padStart(4, "0") + value) + (last ? "0" : "");
            }
            previous = level;
        }
        const coded = runs.flatMap((bits, index) => [
            ...(index > 0 ? [0xff, 0xd0 + ((index - 1) % 8)] : []),
            ...bytesOf(bits, "1").flatMap((byte) => (byte === 0xff ? [0xff, 0] : [byte])),
        ]);
        return [...segment(0xda, [scanIds.length, ...scanIds.flatMap((id) => [id, 0]), first, last, 0]), ...coded];
    };

    return new Uint8Array([
        ...[0xff, 0xd8],
        ...(orientation
            ? segment(0xe1, [...Buffer.from("Exif\0\0"), ...exif(orientation, orientation % 2), ...preview])
            : []),
        ...segment(0xdb, [0, ...Array(64).fill(8)]),
        ...segment(frame, [
            precision,
            ...u16(height),
            ...u16(width),
            components,
            ...ids.flatMap((id) => [id, 0x11, 0]),
        ]),
        ...segment(0xc4, [0x00, 0, 0, 0, 12, ...Array(12).fill(0), ...Array(12).keys()]),
        ...segment(0xc4, [0x10, 1, ...Array(15).fill(0), 0]),
        ...(hasRestarts ? segment(0xdd, u16(1)) : []),
        ...(isProgressive ? [...scan(ids, 0, 0), ...ids.flatMap((id) => scan([id], 1, 63))] : scan(ids, 0, 63)),
        ...[0xff, 0xd9],
    ]);
}

/** Files that must be accepted, with their size as shown and their white quarter, counted in reading order. */
export function legalFiles() {
    const files: { name: string; bytes: Uint8Array; size: number[]; whiteCorner: number }[] = [];
    const add = (make, options, after: number[] = []) => {
        const { width = 32, height = 16, orientation = 0 } = options;
        files.push({
            name: `${make.name} ${JSON.stringify(options, (key, value) => (key === "preview" ? true : value))}`,
            bytes: new Uint8Array([...make(options), ...after]),
            size: orientation >= 5 ? [height, width] : [width, height],
            whiteCorner: [0, 0, 1, 3, 2, 0, 1, 3, 2][orientation],
        });
    };
    const depths = { 0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16] };
    for (const isInterlaced of [false, true]) {
        for (const colorType of [0, 2, 3, 4, 6]) {
            depths[colorType].forEach((depth) => add(png, { width: 13, height: 7, colorType, depth, isInterlaced }));
        }
    }
    for (const isProgressive of [false, true]) {
        add(jpeg, { isProgressive, components: 1 });
        add(jpeg, { isProgressive, hasRestarts: true });
    }
    for (const make of [png, jpeg]) {
        [1, 2, 3, 4, 5, 6, 7, 8].forEach((orientation) => add(make, { orientation }));
        add(make, { width: 2048, height: 16 });
        add(make, { width: 16, height: 2048 });
        add(make, { width: 48 }, [1, 2, 3]);
    }
    add(jpeg, { frame: 0xc1 });
    add(jpeg, { orientation: 6, preview: [...jpeg({ width: 8, height: 8 })] });
    return files;
}

/** Decodes an 8-bit RGB or RGBA PNG to RGBA, and throws on any fault in it. */
export function readPng(bytes) {
    const file = Buffer.from(bytes);
    const demand = (isSound, what) => {
        if (!isSound) {
            throw new Error(`The PNG has a wrong ${what}.`);
        }
    };
    demand(file.subarray(0, 8).equals(signature), "signature");
    const chunks: { type: string; body: Buffer }[] = [];
    for (let at = 8; at < file.length;) {
        const end = at + 8 + file.readUInt32BE(at);
        demand(file.readInt32BE(end) === CRC32.buf(file.subarray(at + 4, end)), "checksum");
        chunks.push({ type: file.toString("latin1", at + 4, at + 8), body: file.subarray(at + 8, end) });
        at = end + 4;
    }
    demand(chunks[0].type === "IHDR" && chunks.at(-1)!.type === "IEND", "first or last chunk");
    const [width, height, channels] = [file.readUInt32BE(16), file.readUInt32BE(20), channelsOf[file[25]]];
    const rows = inflateSync(Buffer.concat(chunks.filter(({ type }) => type === "IDAT").map(({ body }) => body)));
    demand(file[24] === 8 && channels >= 3 && rows.length === height * (width * channels + 1), "amount of pixels");

    const data = new Uint8Array(width * height * 4).fill(255);
    const sample = (x, y, channel) => (x < 0 || y < 0 ? 0 : data[4 * (y * width + x) + channel]);
    for (let y = 0, at = 0; y < height; y++) {
        const filter = rows[at++];
        demand(filter <= 4, "filter");
        for (let index = 0; index < width * channels; index++) {
            const [x, channel] = [Math.floor(index / channels), index % channels];
            const [a, b, c] = [sample(x - 1, y, channel), sample(x, y - 1, channel), sample(x - 1, y - 1, channel)];
            const paeth = [a, b, c].sort((p, q) => Math.abs(a + b - c - p) - Math.abs(a + b - c - q))[0];
            data[4 * (y * width + x) + channel] = rows[at++] + [0, a, b, (a + b) >> 1, paeth][filter];
        }
    }
    return { width, height, data };
}
