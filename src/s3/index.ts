export { type IS3StoreOptions, S3Store } from "./s3Store.js";
